package dev.tenon.sql;

import dev.tenon.join.plan.Plan;
import dev.tenon.join.spec.To;

/** Reads the settings of one kind of {@code to}. It is registered in {@link Kinds}. */
interface ToReader {
    To to(Value settings, Plan plan);
}
