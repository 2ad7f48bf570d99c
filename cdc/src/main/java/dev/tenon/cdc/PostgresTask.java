package dev.tenon.cdc;

import static java.util.Objects.requireNonNull;

import io.debezium.DebeziumException;
import io.debezium.connector.postgresql.PostgresConnectorConfig;
import io.debezium.connector.postgresql.PostgresConnectorTask;
import io.debezium.connector.postgresql.connection.MessageDecoder;
import io.debezium.connector.postgresql.connection.ReplicationConnection;
import io.debezium.jdbc.JdbcConnection;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Debezium's PostgreSQL task, changed to read through a {@link PgOutputTap} and never to create a slot. */
final class PostgresTask extends PostgresConnectorTask {
    private final Optional<String> firstStatement;
    UnaryOperator<MessageDecoder> tap = UnaryOperator.identity();

    PostgresTask(Optional<String> firstStatement) {
        this.firstStatement = firstStatement;
    }

    @Override
    public ReplicationConnection createReplicationConnection(
            PostgresConnectorConfig config, int maxRetries, Duration retryDelay) {
        ReplicationConnection connection = super.createReplicationConnection(config, maxRetries, retryDelay);
        DebeziumInternals.replace(connection, "messageDecoder", tap.apply((MessageDecoder)
                DebeziumInternals.read(connection, "messageDecoder")));
        try {
            if (firstStatement.isPresent()) {
                ((JdbcConnection) connection).execute(firstStatement.get());
            }
        } catch (SQLException failure) {
            throw new DebeziumException(failure);
        }
        InvocationHandler withoutNewSlot = (proxy, method, arguments) -> {
            try {
                return method.getName().equals("createReplicationSlot")
                        ? Optional.empty()
                        : method.invoke(connection, arguments);
            } catch (InvocationTargetException thrown) {
                throw requireNonNull(thrown.getCause());
            }
        };
        return (ReplicationConnection) Proxy.newProxyInstance(
                PostgresTask.class.getClassLoader(), new Class<?>[] {ReplicationConnection.class}, withoutNewSlot);
    }
}
