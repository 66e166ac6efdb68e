package io.weft.it.support;

import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import io.vertx.core.net.PemTrustOptions;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Visitors of the example shop, who each fill a cart and order it, over and over, and repeat no
 * request. They print a line for each order and for each fault:
 *
 * <ul>
 *   <li>{@code ordered KEY ITEMS}, as the shop has acknowledged it
 *   <li>{@code failed ...}, if a request got no good answer
 *   <li>{@code wrong ...}, if a session has ended or has lost a change
 * </ul>
 */
public final class Shoppers {
  public static final int COUNT = 4;

  /** Leaves the machine some time for the cluster. */
  private static final Duration PAUSE = Duration.ofMillis(100);

  private final HttpClient client;
  private final String name;
  private String cookie;

  private Shoppers(HttpClient client, String name) {
    this.client = client;
    this.name = name;
  }

  /** The arguments are the shop's host, its port, and the file of its certificate. */
  public static void main(String[] args) {
    Vertx vertx = Vertx.vertx();
    for (int number = 0; number < COUNT; number++) {
      HttpClientOptions options =
          new HttpClientOptions()
              .setDefaultHost(args[0])
              .setDefaultPort(Integer.parseInt(args[1]))
              .setSsl(true)
              .setUseAlpn(true)
              .setProtocolVersion(number % 2 == 0 ? HttpVersion.HTTP_1_1 : HttpVersion.HTTP_2)
              .setTrustOptions(new PemTrustOptions().addCertPath(args[2]));
      new Thread(new Shoppers(vertx.createHttpClient(options), "s" + number)::shop).start();
    }
  }

  private void shop() {
    boolean cartIsEmpty = true;
    for (long round = 0; !Thread.currentThread().isInterrupted(); round++) {
      try {
        order(name + "-" + round, cartIsEmpty);
        cartIsEmpty = true;
      } catch (Exception e) {
        System.out.println("failed " + name + "-" + round + " at " + Instant.now() + ": " + e);
        cartIsEmpty = false;
      }
      LockSupport.parkNanos(PAUSE.toNanos());
    }
  }

  private void order(String key, boolean cartIsEmpty) {
    // After failures, the cart is ordered as it is, so that it cannot fill up.
    JsonArray cart = new JsonArray(send(HttpMethod.GET, "/cart"));
    if (cartIsEmpty && !cart.isEmpty()) {
      System.out.println("wrong " + key + ": the ordered cart is back: " + cart);
    }
    if (cart.isEmpty()) {
      send(HttpMethod.POST, "/cart/tea-" + key);
      send(HttpMethod.POST, "/cart/jam-" + key);
      cart = JsonArray.of("tea-" + key, "jam-" + key);
    }
    JsonArray items = new JsonObject(send(HttpMethod.PUT, "/orders/" + key)).getJsonArray("items");
    if (!items.equals(cart)) {
      System.out.println("wrong " + key + ": " + items + " was ordered, and not " + cart);
    }
    System.out.println("ordered " + key + " " + items);
  }

  private String send(HttpMethod method, String path) {
    return client
        .request(method, path)
        .compose(
            request ->
                (cookie == null ? request : request.putHeader("Cookie", cookie))
                    .send()
                    .compose(
                        response -> {
                          response.cookies().forEach(this::keep);
                          return response
                              .body()
                              .map(
                                  body -> {
                                    if (response.statusCode() != 200) {
                                      throw new IllegalStateException(
                                          path
                                              + " got "
                                              + response.statusCode()
                                              + " "
                                              + body.toString().strip());
                                    }
                                    return body.toString();
                                  });
                        }))
        .timeout(Eventually.PATIENCE.toSeconds(), TimeUnit.SECONDS)
        .await();
  }

  private void keep(String setCookie) {
    String given = setCookie.substring(0, setCookie.indexOf(';'));
    if (cookie != null && !cookie.equals(given)) {
      System.out.println("wrong " + name + ": the session has ended");
    }
    cookie = given;
  }
}
