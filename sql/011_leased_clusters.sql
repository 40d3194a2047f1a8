-- The cluster has held some of the allocation, so the use that it charges to it counts. So does all that is here already.
ALTER TABLE budget_slices ADD COLUMN was_leased boolean NOT NULL DEFAULT false;
INSERT INTO budget_slices SELECT DISTINCT budget, cluster, 0, 0, 0, 0, 0, 0, 0
FROM charges WHERE budget IN (SELECT id FROM budgets) ON CONFLICT DO NOTHING;
UPDATE budget_slices SET was_leased = true
WHERE granted > 0 OR (budget, cluster) IN (SELECT budget, cluster FROM charges);
