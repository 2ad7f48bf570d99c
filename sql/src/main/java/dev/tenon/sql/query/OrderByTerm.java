package dev.tenon.sql.query;

/** One term of an ORDER BY. As in Spark and Flink, NULL is the least value unless the term says otherwise. */
record OrderByTerm(SqlNode value, boolean descending, boolean nullsFirst) {}
