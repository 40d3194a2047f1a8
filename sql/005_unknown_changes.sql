-- The change of a controller's outbox that dbd does not know, and why. It stores nothing further of that cluster.
ALTER TABLE feeds ADD COLUMN waiting_at text;
