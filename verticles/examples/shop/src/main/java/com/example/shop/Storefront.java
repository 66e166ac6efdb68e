package com.example.shop;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.eventbus.Message;
import io.vertx.core.eventbus.ReplyException;
import io.vertx.core.http.CookieSameSite;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import io.vertx.ext.web.handler.HttpException;
import io.vertx.ext.web.handler.SessionHandler;
import io.vertx.ext.web.sstore.ClusteredSessionStore;
import java.util.UUID;
import java.util.function.Function;

/** The shop's HTTP API. A visitor's cart is in their session, so any instance can serve them. */
public final class Storefront extends VerticleBase {
  private static final int MAX_ITEMS = 100;

  private SessionHandler sessions;

  @Override
  public Future<?> start() {
    sessions =
        SessionHandler.create(ClusteredSessionStore.create(vertx, 0))
            .setCookieHttpOnlyFlag(true)
            .setCookieSameSite(CookieSameSite.LAX);
    Router router = Router.router(vertx);
    router.get("/").handler(request -> request.end(config().getString("banner") + "\n"));
    router.route().handler(sessions).failureHandler(Storefront::explain);
    router.get("/cart").handler(request -> answer(request, this::showCart));
    router.post("/cart/:item").handler(request -> answer(request, this::addItem));
    router.put("/orders/:key").handler(request -> answer(request, this::placeOrder));
    router.get("/orders").handler(request -> answer(request, this::listOrders));
    return vertx
        .createHttpServer()
        .requestHandler(router)
        .listen(config().getInteger("port"), config().getString("host"));
  }

  private Future<JsonArray> showCart(RoutingContext request) {
    return Future.succeededFuture(cartOf(request).getJsonArray("items"));
  }

  private Future<JsonArray> addItem(RoutingContext request) {
    JsonArray items = cartOf(request).getJsonArray("items");
    if (items.size() >= MAX_ITEMS) {
      return Future.failedFuture(new HttpException(409, "the cart is full"));
    }
    return Future.succeededFuture(items.add(name(request, "item")));
  }

  /** The visitor chooses the key. An order that is repeated with its key is placed only once. */
  private Future<JsonObject> placeOrder(RoutingContext request) {
    JsonObject cart = cartOf(request);
    return this.<JsonObject>ask("orders.place", cart.copy().put("key", name(request, "key")))
        .onSuccess(
            order -> {
              // A repeated order must not empty the cart that was filled since.
              if (order.getInteger("number").equals(cart.getInteger("number"))) {
                cart.put("number", cart.getInteger("number") + 1).put("items", new JsonArray());
              }
            });
  }

  private Future<JsonArray> listOrders(RoutingContext request) {
    return ask("orders.list", cartOf(request).getString("customer"));
  }

  /** Saves the session first, since the visitor's next request may go to another instance. */
  private void answer(RoutingContext request, Function<RoutingContext, Future<?>> action) {
    action
        .apply(request)
        .compose(result -> sessions.flush(request).map(result))
        .onComplete(
            result ->
                request.response().putHeader("Content-Type", "application/json").end(result + "\n"),
            request::fail);
  }

  private <T> Future<T> ask(String address, Object body) {
    return vertx.eventBus().<T>request(address, body).map(Message::body);
  }

  /** A cart has the number that its order will have. */
  private static JsonObject cartOf(RoutingContext request) {
    return request.session().computeIfAbsent("cart", first -> newCart()).get("cart");
  }

  private static JsonObject newCart() {
    return JsonObject.of(
        "customer", UUID.randomUUID().toString(), "number", 1, "items", new JsonArray());
  }

  private static String name(RoutingContext request, String parameter) {
    String name = request.pathParam(parameter);
    if (!name.matches("[\\w-]{1,64}")) {
      throw new HttpException(
          400, "the " + parameter + " must be up to 64 letters, digits or dashes");
    }
    return name;
  }

  private static void explain(RoutingContext request) {
    if (request.failure() instanceof HttpException refusal) {
      request.response().setStatusCode(refusal.getStatusCode()).end(refusal.getPayload() + "\n");
    } else if (request.failure() instanceof ReplyException refusal
        && refusal.failureCode() == 409) {
      request.response().setStatusCode(409).end(refusal.getMessage() + "\n");
    } else {
      System.err.println(request.normalizedPath() + " failed: " + request.failure());
      request.response().setStatusCode(503).end("please try again\n");
    }
  }
}
