/* Chooses nodes for a job and divides its tasks among them. Nothing is taken: the answer is a proposal. */
#pragma once

#include "cluster/select/fit.h"

/* In pool, borrowing from the configuration and the shape. NULL if there is no room. Licences are not checked. */
Placement *place_shape(const struct search *search, arena *pool);

/* How many of the shape's tasks the node has room for. */
uint32_t place_room(const struct search *search, const struct node *node);
