-- Allocations of hours, which the code calls budgets. Only sacctmgr's edits change the first two tables.

CREATE TABLE budgets (
    -- Random, so that a database restored from a backup never gives a lost budget's id, and its use, to a new one.
    id bigint PRIMARY KEY DEFAULT 1 + (random() * 2 ^ 52)::bigint,
    name text NOT NULL UNIQUE,
    account text NOT NULL,
    hours numeric NOT NULL CHECK (hours >= 0),
    pool text,
    start_time bigint,
    end_time bigint,
    clusters text, -- NULL is all; likewise the next
    qos text,
    exhausted_qos text, -- NULL holds the jobs
    created bigint NOT NULL
);

-- Hours added to a budget or taken from it. A transfer is two rows.
CREATE TABLE budget_credits (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    budget text NOT NULL REFERENCES budgets (name) DEFERRABLE INITIALLY DEFERRED,
    entry integer NOT NULL, -- from 1, in each budget
    account text NOT NULL,
    hours numeric NOT NULL,
    created bigint NOT NULL,
    kind text NOT NULL CHECK (kind IN ('Credit', 'Transfer', 'Refund')),
    counterpart text, -- a transfer's other budget, or a refund's job
    refunded text, -- that job's cluster and serial
    actor text NOT NULL,
    reason text NOT NULL,
    UNIQUE (budget, entry)
);

-- What each cluster has had of a budget, in thousandths of a billing second. See common/budget/lease.h.
CREATE TABLE budget_slices (
    budget bigint NOT NULL REFERENCES budgets (id) ON DELETE CASCADE,
    cluster text NOT NULL,
    granted bigint NOT NULL,
    returned bigint NOT NULL,
    spent bigint NOT NULL,
    reserved bigint NOT NULL,
    wanted bigint NOT NULL,
    serial bigint NOT NULL, -- of the report that these come from
    turn bigint NOT NULL, -- its place among the clusters that wait for more; 0 if it does not
    PRIMARY KEY (budget, cluster)
);

-- The budget that the controller drew on. Other use is shared out by date: see dbd/budget/survey.h.
ALTER TABLE charges ADD budget bigint;
