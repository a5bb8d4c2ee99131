# A wrapper of usleep() with no unwind table. Like OpenSSL's assembly, it aligns its stack, and it
# leaves by an indirect jump, so only the frame pointer tells where its caller is.
	.text
	.globl	__wrap_usleep
	.type	__wrap_usleep, @function
__wrap_usleep:
	push	%rbp
	mov	%rsp, %rbp
	and	$-64, %rsp
	sub	$128, %rsp
	call	__real_usleep@PLT
	lea	1f(%rip), %rcx
	test	%rcx, %rcx
	jmp	*%rcx
1:	leave
	ret
	.size	__wrap_usleep, . - __wrap_usleep
	.section .note.GNU-stack, "", @progbits
