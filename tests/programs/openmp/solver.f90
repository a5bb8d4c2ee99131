! A loop and a lock, from Fortran.
program solver
  use omp_lib
  implicit none
  integer(omp_lock_kind) :: lock
  integer :: total = 0

  call omp_init_lock(lock)
  call sweep()
  print '(i0)', total
contains
  subroutine sweep()
    integer :: i
    !$omp parallel do schedule(dynamic, 2)
    do i = 1, 10
      call omp_set_lock(lock)
      total = total + i
      call omp_unset_lock(lock)
    end do
  end subroutine
end program
