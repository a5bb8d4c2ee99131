/* The static libraries of elfutils 0.192, as in Debian 13, call these wrappers of <search.h> and do
 * not contain them. They are weak, so those of a complete library win.
 *
 * A tree is its root, followed by a lock that only a build with --enable-thread-safety uses, which
 * Debian's is not. */
#include <search.h>
#include <stddef.h>

// NOLINTBEGIN(bugprone-macro-parentheses): a declaration cannot stand in parentheses.
#define FALLBACK(declaration)          \
	__attribute__((weak)) declaration; \
	declaration
// NOLINTEND(bugprone-macro-parentheses)

typedef int comparison(const void *left, const void *right);

FALLBACK(void *eu_tsearch(const void *key, void **root, comparison *compare))
{
	return tsearch(key, root, compare);
}

FALLBACK(void *eu_tfind(const void *key, void **root, comparison *compare))
{
	return tfind(key, root, compare);
}

FALLBACK(void *eu_tdelete(const void *key, void **root, comparison *compare))
{
	return tdelete(key, root, compare);
}

FALLBACK(void eu_search_tree_init(void **root))
{
	*root = NULL;
}

FALLBACK(void eu_search_tree_fini(void **root, void (*free_node)(void *)))
{
	tdestroy(*root, free_node);
	*root = NULL;
}
