#pragma once

/* Lets this process open as many descriptors as its hard limit allows, and returns that number. */
unsigned descriptors_raise_limit(void);
