package dev.tenon.functions.check;

import java.util.List;
import java.util.function.Supplier;

/** One thing that {@code tenon check} tries. A new kind of connection adds its checks in {@link Checks#of}. */
public interface Check {
    /** What is tried, such as {@code customers: public.customers in PostgreSQL at db:5432/shop}. It holds no secret. */
    String subject();

    /** Tries it, within a bounded time, and changes nothing. Each problem gives its cause and its fix; none means fine. */
    List<String> problems();

    /** A check whose attempt returns its problems, or throws one. */
    static Check of(String subject, Supplier<List<String>> attempt) {
        return new Check() {
            @Override
            public String subject() {
                return subject;
            }

            @Override
            public List<String> problems() {
                return attempt.get();
            }
        };
    }
}
