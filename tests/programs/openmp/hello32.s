# A 32-bit program that needs no library. It fails if its environment has a variable that
# begins with LD_P.
	.globl _start
_start:	lea 12(%esp), %esi
next:	lodsl
	test %eax, %eax
	jz clean
	cmpl $0x505f444c, (%eax)
	jne next
	mov $1, %ebx
	jmp done
clean:	xor %ebx, %ebx
done:	mov $1, %eax
	int $0x80
