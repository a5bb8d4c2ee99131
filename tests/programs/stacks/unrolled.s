# Two long kernels with no unwind table. As in BLAS libraries, they save registers with mov and use
# rbp for data. The second also aligns its stack, and keeps the old stack pointer in rbx. Both stop
# at a breakpoint after their prologue if their argument is not 0.
	.macro	body
	xor	%ebp, %ebp
	test	%edi, %edi
	jz	1f
	int3
1:	mov	%rbp, 16(%rsp)
	.rept	1500
	lea	24(%rsp), %rdx
	inc	%rbp
	.endr
	mov	16(%rsp), %rbp
	.endm

	.text
	.globl	plain_kernel, aligned_kernel
	.type	plain_kernel, @function
plain_kernel:
	sub	$40, %rsp
	mov	%rbp, 8(%rsp)
	body
	mov	8(%rsp), %rbp
	add	$40, %rsp
	ret
	.size	plain_kernel, . - plain_kernel

	.type	aligned_kernel, @function
aligned_kernel:
	sub	$40, %rsp
	mov	%rbx, (%rsp)
	mov	%rbp, 8(%rsp)
	mov	%rsp, %rbx
	sub	$256, %rsp
	and	$-256, %rsp
	body
	mov	%rbx, %rsp
	mov	(%rsp), %rbx
	mov	8(%rsp), %rbp
	add	$40, %rsp
	ret
	.size	aligned_kernel, . - aligned_kernel
	.section .note.GNU-stack, "", @progbits
