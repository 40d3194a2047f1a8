# DESCRIPTION

*sfairshare* ranks the projects by their fairshare factor: the higher it is, the sooner a project's jobs start. Under Fair
Tree a project's factor is the mean of its users'. A windfall project is one that has no shares, or 1 where others have
more.

# EXAMPLES

Where your projects stand:

```
sfairshare -u
```

The projects above 0.5 on one cluster:

```
sfairshare -w -T 0.5 -M alpha
```

# SEE ALSO

*sshare*(1), *saccount_params*(1), *sprio*(1)
