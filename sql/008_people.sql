-- Who is who across sites: a packed PeopleMap, in one row, once dbd's site has had a peer. dbd copies it from the peers'
-- files, and keeps the name of a site that is no longer among them, since the history has that site's people.
CREATE TABLE people_map (
    map bytea NOT NULL
);
