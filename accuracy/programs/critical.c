/* A fifth of each item is in a critical section. One thread never waits for it; many do little
 * else. */
#include "work.h"

WORK(score_item)
WORK(file_result)

int main(void)
{
#pragma omp parallel for schedule(dynamic)
	for (int i = 0; i < 200; i++) {
		score_item(4);
#pragma omp critical
		file_result(1);
	}
}
