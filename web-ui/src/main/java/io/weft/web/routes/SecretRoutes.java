package io.weft.web.routes;

import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.api.internal.SecretNames;
import io.weft.protocol.Caller;
import io.weft.protocol.SecretId;
import io.weft.protocol.document.SecretFormat;
import io.weft.rm.service.SecretService;
import io.weft.web.http.Exchange;
import io.weft.web.http.ListingQueue;

/** Sets, lists and deletes stored secrets. */
public final class SecretRoutes {
  private final SecretService secrets;
  private final ListingQueue listings;

  public SecretRoutes(SecretService secrets, ListingQueue listings) {
    this.secrets = secrets;
    this.listings = listings;
  }

  public Future<?> list(Exchange exchange) {
    return listings.inTurn(exchange, () -> secrets.list(exchange.caller())).compose(exchange::json);
  }

  /** The body is the bare value, so that no parser's error can quote it. */
  public Future<?> set(Exchange exchange) {
    SecretId id = idOf(exchange);
    return secrets
        .set(
            exchange.caller(),
            id,
            () ->
                exchange
                    .body(SecretFormat.MAX_BYTES)
                    .map(body -> SecretFormat.read("the request's body", body.getBytes())))
        .onSuccess(report -> exchange.note(id + " is set"))
        .compose(exchange::json);
  }

  public Future<?> delete(Exchange exchange) {
    SecretId id = idOf(exchange);
    return secrets
        .delete(exchange.caller(), id)
        .onSuccess(report -> exchange.note(id + " is deleted"))
        .compose(exchange::json);
  }

  private static SecretId idOf(Exchange exchange) {
    String group = exchange.request().getParam("group");
    String user = exchange.request().getParam("user");
    if (group != null && user != null) {
      throw Refusal.invalid("a secret belongs to a group or to a user; give only one of them");
    }
    String owner = requireNonNullElse(group, requireNonNullElse(user, exchange.caller().user()));
    if (!Caller.isName(owner)) {
      throw Refusal.invalid(
          "a user's or group's name takes 1 to 64 letters, digits, '.', '@', '-' or '_'");
    }
    try {
      return new SecretId(group != null, owner, SecretNames.check(exchange.path("name")));
    } catch (IllegalArgumentException badName) {
      throw Refusal.invalid(String.valueOf(badName.getMessage()));
    }
  }
}
