-- The sites that have begun to leave the others.
CREATE TABLE departures (
    site text PRIMARY KEY,
    stage integer NOT NULL, -- a Departure.Stage
    began_at bigint NOT NULL,
    left_at bigint -- the last time that it did
);

-- The cluster's site has left. Its history is complete as it stands, and no more is taken.
ALTER TABLE feeds ADD COLUMN is_closed boolean NOT NULL DEFAULT false;
