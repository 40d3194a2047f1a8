# DESCRIPTION

*skerry review* makes one page for an allocation committee: which projects will run out of hours or leave them unused,
how use compares with shares, and how long jobs waited. The page is one file that uses no network, so it can be mailed.
With *--shares*, *--half-life* or *--conf* it adds the replay of *skerry-whatif*(1).

With *PrivateData*, reviewers and better see everything, and coordinators their own accounts.

# EXAMPLES

```
skerry review --start 2025-01-01 --end 2026-01-01 -o review.html
```

Just what needs a decision, for a spreadsheet:

```
skerry review --csv=decisions
```

# SEE ALSO

*skerry-whatif*(1), *skerry-import*(1), *sacctmgr*(1), *sreport*(1)
