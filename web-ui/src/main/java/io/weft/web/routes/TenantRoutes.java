package io.weft.web.routes;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.cluster.host.SettingTypes;
import io.weft.protocol.Caller;
import io.weft.protocol.Headers;
import io.weft.protocol.document.Section;
import io.weft.protocol.document.Value;
import io.weft.rm.service.TenantService;
import io.weft.web.http.Exchange;
import io.weft.web.http.ListingQueue;
import java.time.Duration;
import java.util.List;

/** Creates, lists and revokes tokens, and reports usage, storage and the audit log. */
public final class TenantRoutes {
  private static final Duration DEFAULT_SPAN = Duration.ofDays(30);

  private final TenantService tenants;
  private final ListingQueue listings;

  public TenantRoutes(TenantService tenants, ListingQueue listings) {
    this.tenants = tenants;
    this.listings = listings;
  }

  public Future<?> createToken(Exchange exchange) {
    return tenants
        .createToken(exchange.caller(), () -> exchange.document().map(TenantRoutes::newToken))
        .compose(created -> reply(exchange, created));
  }

  /** Answers if no majority is in touch, and otherwise leaves the request to the active member. */
  public Future<?> createTokenWithoutMajority(Exchange exchange) {
    if (!tenants.lacksMajority()) {
      return exchange.proceed();
    }
    return tenants
        .createTokenAlone(
            exchange.token().orElseThrow(), () -> exchange.document().map(TenantRoutes::newToken))
        .compose(created -> reply(exchange, created));
  }

  /** This member may not have been active yet when it verified the request's token. */
  public Future<?> recordToken(Exchange exchange) {
    exchange.token().ifPresent(tenants::record);
    return exchange.proceed();
  }

  public Future<?> listTokens(Exchange exchange) {
    String user = exchange.request().getParam("user");
    if (user != null && !Caller.isName(user)) {
      throw Refusal.invalid(
          "'user' takes a user's name: 1 to 64 letters, digits, '.', '@', '-' or '_'");
    }
    return listings
        .inTurn(exchange, () -> tenants.listTokens(exchange.caller(), user))
        .compose(exchange::json);
  }

  public Future<?> revoke(Exchange exchange) {
    return tenants
        .revoke(exchange.caller(), () -> exchange.document().map(TenantRoutes::toRevoke))
        .compose(
            revocation -> {
              exchange.note(revocation.subject());
              return exchange.json(revocation);
            });
  }

  public Future<?> usage(Exchange exchange) {
    Duration span = exchange.duration("since", DEFAULT_SPAN);
    return listings.json(exchange, cluster -> cluster.usage(span));
  }

  public Future<?> storage(Exchange exchange) {
    return listings
        .inTurn(exchange, () -> tenants.storage(exchange.caller()))
        .compose(exchange::json);
  }

  public Future<?> audit(Exchange exchange) {
    int limit = (int) exchange.number("limit", 1, 10_000, 100);
    return tenants
        .auditLog(exchange.caller(), exchange.request().getParam("user"), limit)
        .onFailure(
            cause -> {
              if (cause instanceof Refusal refusal && refusal.kind() == Refusal.Kind.UNAVAILABLE) {
                exchange.response().putHeader(Headers.TRY_ANOTHER, "true");
              }
            })
        .compose(exchange::json);
  }

  private static Future<?> reply(Exchange exchange, TenantService.IssuedToken created) {
    Caller holder = created.holder();
    exchange.note(
        "the token %s of the %s %s, in the groups %s"
            .formatted(created.token().id(), holder.role(), holder.user(), holder.groups()));
    return exchange.json(created.token());
  }

  private static TenantService.NewToken newToken(Value body) {
    Section wanted = body.section("user", "groups", "role", "expires");
    List<String> groups = wanted.at("groups").items().stream().map(Value::text).toList();
    Caller.Role role = wanted.get("role", Caller.Role::parse).orElse(Caller.Role.USER);
    return new TenantService.NewToken(
        body.check(() -> new Caller(wanted.require("user").text(), groups, role)),
        wanted.get("expires", SettingTypes.durationOfAtLeast(Duration.ofSeconds(1))).orElse(null));
  }

  private static TenantService.Revoke toRevoke(Value body) {
    Section which = body.section("token", "user");
    if (which.find("token").isPresent() == which.find("user").isPresent()) {
      throw body.refusal("give a 'token' or a 'user', and not both");
    }
    if (which.find("token").isPresent()) {
      return new TenantService.Revoke(which.require("token").text().strip(), null);
    }
    Caller holder = which.require("user").as(name -> new Caller(name, List.of(), Caller.Role.USER));
    return new TenantService.Revoke(null, holder.user());
  }
}
