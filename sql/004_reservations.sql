-- A time for which a reservation held some nodes for some payers. Each occurrence, and each change, starts a new row.
CREATE TABLE tenancies (
    cluster text NOT NULL,
    id bigint NOT NULL,
    start_time bigint NOT NULL,
    end_time bigint NOT NULL CHECK (end_time >= start_time), -- until it has come, as foreseen
    name text NOT NULL,
    nodes text NOT NULL,
    maintenance boolean NOT NULL,
    payers bigint[] NOT NULL, -- charges, which share its idle time evenly; an account's has an empty user_name
    resource_names text[] NOT NULL,
    resource_counts bigint[] NOT NULL,
    PRIMARY KEY (cluster, id, start_time)
);

CREATE INDEX ON segments (reservation, cluster, reach(start_time, end_time), start_time) WHERE reservation IS NOT NULL;
