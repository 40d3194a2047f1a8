# DESCRIPTION

*smap* draws each node as the letter of the job on it, above a list of the jobs. Nodes are grouped by leaf switch if there
is a *topology.conf*(5), and drawn as a grid if their names spell one out. On a terminal it redraws every five seconds;
the arrow and page keys scroll, and *q* quits. Into a pipe it prints plain text.

# EXAMPLES

Watch another cluster, every second:

```
smap -M beta -i 1
```

# SEE ALSO

*sinfo*(1), *squeue*(1), *topology.conf*(5)
