package com.example.shop;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.eventbus.Message;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import io.vertx.pgclient.PgBuilder;
import io.vertx.pgclient.PgConnectOptions;
import io.vertx.sqlclient.Pool;
import io.vertx.sqlclient.Row;
import io.vertx.sqlclient.RowSet;
import io.vertx.sqlclient.Tuple;

/** Keeps the orders in PostgreSQL, which it finds through PGHOST, PGPORT and the like. */
public final class OrderWorker extends VerticleBase {
  /** The lock keeps apart the workers that start together. */
  private static final String CREATE =
      """
      SELECT pg_advisory_xact_lock(1);
      CREATE TABLE IF NOT EXISTS orders (
        customer text, key text, number int NOT NULL, items jsonb NOT NULL,
        PRIMARY KEY (customer, key))""";

  private static final String INSERT =
      """
      INSERT INTO orders SELECT $1::text, $2::text, $3::int, $4::jsonb WHERE $4 <> '[]'
      ON CONFLICT DO NOTHING""";

  private static final String SELECT = "SELECT key, number, items FROM orders WHERE customer = $1";

  private Pool database;

  @Override
  public Future<?> start() {
    database = PgBuilder.pool().connectingTo(PgConnectOptions.fromEnv()).using(vertx).build();
    return createTable(60)
        .compose(
            created ->
                Future.all(
                    vertx.eventBus().consumer("orders.place", this::place).completion(),
                    vertx.eventBus().consumer("orders.list", this::list).completion()));
  }

  /** The database may be restarting just now. */
  private Future<RowSet<Row>> createTable(int attempts) {
    return database
        .query(CREATE)
        .execute()
        .recover(
            cause ->
                attempts == 1
                    ? Future.failedFuture(cause)
                    : vertx.timer(500).compose(later -> createTable(attempts - 1)));
  }

  /** Replies with the order that has the cart's key: the new one, or the one that was there. */
  private void place(Message<JsonObject> message) {
    JsonObject cart = message.body();
    String customer = cart.getString("customer");
    String key = cart.getString("key");
    run(INSERT, Tuple.of(customer, key, cart.getInteger("number"), cart.getJsonArray("items")))
        .compose(stored -> run(SELECT + " AND key = $2", Tuple.of(customer, key)))
        .onComplete(
            orders -> {
              if (orders.isEmpty()) {
                message.fail(409, "the cart is empty");
              } else {
                message.reply(orders.getJsonObject(0));
              }
            },
            cause -> message.fail(503, cause.toString()));
  }

  private void list(Message<String> message) {
    run(SELECT + " ORDER BY number DESC LIMIT 100", Tuple.of(message.body()))
        .onComplete(message::reply, cause -> message.fail(503, cause.toString()));
  }

  private Future<JsonArray> run(String sql, Tuple values) {
    return database
        .preparedQuery(sql)
        .execute(values)
        .map(rows -> new JsonArray(rows.stream().map(Row::toJson).toList()));
  }
}
