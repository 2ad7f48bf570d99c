-- The table that live.yaml joins.
CREATE TABLE IF NOT EXISTS customers (id bigint PRIMARY KEY, name text NOT NULL, tier text NOT NULL);
INSERT INTO customers VALUES (1, 'Corner Cafe', 'silver'), (2, 'Bike Shed', 'basic'), (3, 'Book Nook', 'basic')
    ON CONFLICT DO NOTHING;
