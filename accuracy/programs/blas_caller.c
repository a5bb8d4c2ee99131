/* Nearly all the time is in solve_step(), whose work OpenBLAS's own threads do. */
#include "work.h"

/* As in <cblas.h>, which the linter may lack. */
enum {
	CblasColMajor = 102,
	CblasNoTrans = 111
};
void cblas_dgemm(int order, int transpose_a, int transpose_b, int m, int n, int k, double alpha,
                 const double *a, int lda, const double *b, int ldb, double beta, double *c,
                 int ldc);

#define N 900

static double a[N * N], c[N * N];

__attribute__((noinline)) void solve_step(void)
{
	for (int i = 0; i < 4 / speedup_of("SPEEDUP_solve_step"); i++)
		cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, a, N, a, N, 0, c, N);
}

int main(void)
{
	for (int i = 0; i < N * N; i++)
		a[i] = 1;
	for (int step = 0; step < 20; step++)
		solve_step();
}
