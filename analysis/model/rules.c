#include "analysis/model/rules.h"

#define TEXTS(rule, name, assumption, wrong_for) [rule] = {name, assumption, wrong_for},

static const struct {
	const char *name, *assumption, *wrong_for;
} rules[WP_RULE_COUNT] = {{"observed", "An event shows it.", "nothing"}, WP_RULES(TEXTS)};

const char *wp_rule_name(enum wp_rule rule)
{
	return rules[rule].name;
}

const char *wp_rule_assumption(enum wp_rule rule)
{
	return rules[rule].assumption;
}

const char *wp_rule_wrong_for(enum wp_rule rule)
{
	return rules[rule].wrong_for;
}
