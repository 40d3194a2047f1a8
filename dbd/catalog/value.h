/* An attribute's value is text in one spelling, as the database holds it, so that equal values are equal strings.
 * NULL is no value. Lists are sorted. Results are in pool, or borrowed from the arguments. */
#pragma once

#include "common/policy/naming.h"
#include "common/policy/tres.h"
#include "dbd/catalog/attribute.h"
#include "proto/admin.pb-c.h"

enum {
    MAX_NAME_BYTES = 128,
    MAX_TEXT_BYTES = 1024,
    MAX_LIST_ITEMS = 1024,
};

/* Hours are kept to six decimals. */
#define MIN_HOURS 1e-6
#define MAX_HOURS 1e9

/* How Slurm's dumps write fairshare=parent. */
#define PARENT_SHARES "2147483647"

/* "Fairshare=10" or "QOS+=high", once its attribute is known. */
struct clause {
    enum attribute attribute;
    Term__Form form;
    const char *text;
};

/* The clause that a term makes with the row that it names: "GrpCPUs=4" is "GrpTRES=cpu=4". */
struct clause clause_of(arena *pool, const struct attribute_row *row, const Term *term);

/* Changes *value as the clause says. An error names the attribute and the text. */
bool value_apply(arena *pool, struct clause clause, const char **value, GError **err);

/* As listings show it. NULL stays NULL. */
const char *value_format(arena *pool, enum attribute attribute, const char *value);

/* What applies in an association that has one value of its own and inherits another. */
const char *value_inherit(arena *pool, enum attribute attribute, const char *own, const char *inherited);

/* A list without that name, however it is signed. */
const char *value_without(arena *pool, enum attribute attribute, const char *list, const char *name);

uint64_t value_number(const char *value);
double value_hours(const char *value);
const char *value_of_hours(arena *pool, double hours);
struct tres_list value_resources(arena *pool, const char *value);
const char *value_of_resources(arena *pool, struct tres_list resources);

/* The persons whom a list of names stands for, as such a list. */
const char *value_persons(const struct naming *names, bool keeps_case, const char *text);
