-- What the clusters have done, as their controllers told it. Times are seconds since the epoch.

-- A bound on the length of a stay, which may be open. With it, an ordinary index on the start finds the stays that
-- touch a window: those of each reach began no further than that before it.
CREATE FUNCTION reach(since bigint, until bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN until::float8 - since <= 10000 THEN 10000 WHEN until::float8 - since <= 100000 THEN 100000
            WHEN until::float8 - since <= 1000000 THEN 1000000 ELSE 9223372036854775807 END;

CREATE FUNCTION reaches() RETURNS bigint[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY[10000, 100000, 1000000, 9223372036854775807];

-- Whether a stay and a window have a moment in common, their ends included.
CREATE FUNCTION touches(since bigint, until bigint, first bigint, last bigint) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (reach(since, until) = 10000 AND since BETWEEN first - 10000 AND last
        OR reach(since, until) = 100000 AND since BETWEEN first - 100000 AND last
        OR reach(since, until) = 1000000 AND since BETWEEN first - 1000000 AND last
        OR reach(since, until) = 9223372036854775807 AND since <= last)
       AND coalesce(until, first) >= first;

-- How much of each cluster's outbox is stored here. It advances in the transaction that stores the changes.
CREATE TABLE feeds (
    cluster text PRIMARY KEY,
    incarnation bigint,
    number bigint,
    as_of bigint NOT NULL DEFAULT 0, -- the cluster's last word: what is still open counts up to here
    rolled_until bigint, -- the watermark: rollups hold all use before it
    half_life bigint NOT NULL DEFAULT 0, -- seconds; the rollups were summed with it
    imports bigint NOT NULL DEFAULT 0, -- how often history has been imported, which counters must be rebuilt for
    reset_until bigint -- PriorityUsageResetPeriod has been applied up to here
);

-- One run of one component of a job, or the tasks of an array that have not started. The columns beside
-- the record are for selecting; state and end_time overrule it.
CREATE TABLE job_runs (
    serial bigint NOT NULL,
    run bigint NOT NULL,
    component bigint NOT NULL,
    id bigint NOT NULL,
    leader bigint NOT NULL, -- the id of its array or heterogeneous job, or else its own
    part bigint NOT NULL, -- its task or component; 4294967295 for tasks that have not started
    submit_time bigint,
    eligible_time bigint,
    start_time bigint,
    end_time bigint,
    state integer NOT NULL, -- a JobState
    gid bigint,
    node_count bigint,
    cpu_count bigint,
    time_limit bigint,
    cluster text NOT NULL,
    user_name text,
    account text,
    partition text,
    qos text,
    wckey text,
    name text,
    reason text,
    features text,
    backfilled boolean NOT NULL,
    origin text, -- if it is another cluster's job
    holder text, -- if another cluster runs it: this row only stands in for that cluster's own
    record bytea NOT NULL, -- a packed JobView
    PRIMARY KEY (cluster, serial, run, component)
);
CREATE INDEX ON job_runs (cluster, leader, part);
CREATE INDEX ON job_runs (cluster, id) WHERE id <> leader;
CREATE INDEX ON job_runs (cluster, end_time);
CREATE INDEX ON job_runs (cluster, holder, end_time) WHERE holder IS NOT NULL;
CREATE INDEX ON job_runs (reach(least(submit_time, eligible_time, start_time), coalesce(start_time, end_time)),
                          cluster, least(submit_time, eligible_time, start_time));

CREATE TABLE job_steps (
    serial bigint NOT NULL,
    run bigint NOT NULL,
    component bigint NOT NULL,
    position bigint NOT NULL, -- its id; the batch step is -2 and the extern step -1
    end_time bigint,
    user_microseconds bigint NOT NULL,
    system_microseconds bigint NOT NULL,
    cluster text NOT NULL,
    record bytea NOT NULL, -- a packed StepView
    PRIMARY KEY (cluster, serial, run, component, position)
);
CREATE INDEX ON job_steps (cluster, end_time);

-- A time that a node was out of service.
CREATE TABLE outages (
    cluster text NOT NULL,
    node text NOT NULL,
    start_time bigint NOT NULL,
    end_time bigint,
    state text,
    reason text,
    user_name text,
    resource_names text[] NOT NULL,
    resource_counts bigint[] NOT NULL,
    PRIMARY KEY (cluster, node, start_time)
);

-- What a cluster had, from a time until its next row.
CREATE TABLE capacities (
    cluster text NOT NULL,
    since bigint NOT NULL,
    resource_names text[] NOT NULL,
    resource_counts bigint[] NOT NULL,
    PRIMARY KEY (cluster, since)
);

-- Who pays for a segment, as the tree stood when it ran. The id is a hash of the columns
-- from cluster to usage_factor.
CREATE TABLE charges (
    id bigint PRIMARY KEY,
    cluster text NOT NULL,
    account_path text[] NOT NULL, -- from root down; empty without an association
    user_name text NOT NULL,
    association_partition text,
    qos text,
    partition_qos text,
    wckey text,
    usage_factor double precision NOT NULL,
    first_used bigint NOT NULL
);

-- The ledger: one component's run at one rate between two times. Nothing purges it.
CREATE TABLE segments (
    serial bigint NOT NULL,
    run bigint NOT NULL,
    component bigint NOT NULL,
    index bigint NOT NULL,
    start_time bigint NOT NULL,
    end_time bigint CHECK (end_time >= start_time),
    charge bigint NOT NULL,
    billing double precision NOT NULL,
    cluster text NOT NULL,
    partition text,
    reservation text,
    resource_names text[] NOT NULL,
    resource_counts bigint[] NOT NULL,
    PRIMARY KEY (cluster, serial, run, component, index)
);
CREATE INDEX ON segments (reach(start_time, end_time), cluster, start_time);
CREATE INDEX ON segments (reach(start_time, end_time), cluster, start_time) WHERE index > 0;

-- From this time on, fairshare and limits forget the earlier use of a QOS, an account, or a user in an account.
-- A row that names none of them is a cluster's PriorityUsageResetPeriod.
CREATE TABLE usage_resets (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    cluster text NOT NULL,
    at bigint NOT NULL,
    qos text,
    account text,
    user_name text,
    partition text,
    actor text
);
CREATE INDEX ON usage_resets (cluster, at);

-- The ledger, summed over spans of time that start at a multiple of their length. The arrays of a row lie side by
-- side: a row for each of their items would outgrow the ledger. They are not worth compressing.
CREATE TABLE rollups (
    span bigint NOT NULL,
    start_time bigint NOT NULL,
    cluster text NOT NULL,
    resource text NOT NULL, -- or "wall", which is 1, or "usage", which is billing to the last decimal
    charges bigint[] NOT NULL,
    seconds double precision[] NOT NULL, -- times the amount in use
    decayed double precision[] NOT NULL -- what they count for at the end of the span
);
ALTER TABLE rollups ALTER charges SET STORAGE EXTERNAL, ALTER seconds SET STORAGE EXTERNAL,
                    ALTER decayed SET STORAGE EXTERNAL;
CREATE INDEX ON rollups (cluster, span, start_time);

-- Likewise, by the number of CPUs that were held.
CREATE TABLE size_rollups (
    span bigint NOT NULL,
    start_time bigint NOT NULL,
    cluster text NOT NULL,
    charges bigint[],
    sizes bigint[],
    jobs bigint[], -- runs that began in the span
    seconds bigint[],
    PRIMARY KEY (cluster, span, start_time)
);
ALTER TABLE size_rollups ALTER charges SET STORAGE EXTERNAL, ALTER sizes SET STORAGE EXTERNAL,
                         ALTER jobs SET STORAGE EXTERNAL, ALTER seconds SET STORAGE EXTERNAL;

-- What a day came to, in CPU-seconds and in waits. See dbd/ledger/days.h.
CREATE TABLE days (
    cluster text NOT NULL,
    start_time bigint NOT NULL,
    allocated double precision,
    down double precision,
    planned double precision,
    wanted double precision,
    accounts text[],
    waits bytea[], -- for each of the accounts
    PRIMARY KEY (cluster, start_time)
);
ALTER TABLE days ALTER waits SET STORAGE EXTERNAL;

-- What a value is multiplied by as it ages. The floor keeps clear of underflow, which PostgreSQL refuses.
CREATE FUNCTION fading(age bigint, half_life bigint) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN half_life = 0 THEN 1
            ELSE exp(greatest(-age::double precision / half_life, -200) * ln(2::double precision)) END;

-- What one unit, in use between two ages, counts for: the integral of fading.
CREATE FUNCTION faded_seconds(oldest bigint, newest bigint, half_life bigint) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN half_life = 0 THEN oldest - newest
            ELSE (fading(newest, half_life) - fading(oldest, half_life)) * half_life / ln(2::double precision) END;

-- The replies to recent mutations, so that a retry acts once.
CREATE TABLE replies (
    key bytea NOT NULL,
    uid bigint NOT NULL,
    at bigint NOT NULL,
    answer bytea NOT NULL, -- a packed Envelope
    PRIMARY KEY (key, uid)
);
CREATE INDEX ON replies (at);
