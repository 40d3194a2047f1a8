-- The levels that a user holds for one site each: "south:Operator,west:Reviewer".
ALTER TABLE users ADD COLUMN site_admin_levels text;

-- The site of a cluster that has been deleted, whose records stay that site's.
ALTER TABLE cluster_beacons ADD COLUMN former_site text;

-- The logins of other sites that a site admitted when it was last asked.
CREATE TABLE admissions (
    site text,
    login text, -- "bob@south"
    PRIMARY KEY (site, login)
);
