-- How many jobs a row stands for: more than one if it has the tasks of an array that have not started.
ALTER TABLE job_runs ADD COLUMN job_count bigint NOT NULL DEFAULT 1;
