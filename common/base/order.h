/* Rising orders, for qsort and GLib's sorts. Each argument points at an element. */
#pragma once

int order_int64(const void *left, const void *right);
int order_strings(const void *left, const void *right);         /* of const char *, byte by byte */
int order_cluster_entries(const void *left, const void *right); /* of ClusterEntry *, by name */
