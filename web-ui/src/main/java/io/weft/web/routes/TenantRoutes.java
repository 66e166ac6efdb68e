package io.weft.web.routes;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.cluster.host.SettingTypes;
import io.weft.protocol.Caller;
import io.weft.protocol.Revocation;
import io.weft.protocol.document.Section;
import io.weft.protocol.document.Value;
import io.weft.protocol.report.TokenReport;
import io.weft.rm.ResourceManagerVerticle;
import io.weft.rm.access.Tokens;
import io.weft.web.http.Exchange;
import io.weft.web.http.ListingQueue;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;

/** Creates and revokes tokens, and reports usage and storage. */
public final class TenantRoutes {
  private static final Pattern TOKEN_ID =
      Pattern.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");
  private static final Duration DEFAULT_SPAN = Duration.ofDays(30);

  private final ResourceManagerVerticle manager;
  private final ListingQueue listings;
  private final Tokens tokens;

  public TenantRoutes(ResourceManagerVerticle manager, Tokens tokens, ListingQueue listings) {
    this.manager = manager;
    this.listings = listings;
    this.tokens = tokens;
  }

  public Future<?> createToken(Exchange exchange) {
    exchange.requireAdministrator("create tokens");
    return exchange
        .document()
        .compose(
            body -> {
              Section wanted = body.section("user", "groups", "role", "expires");
              List<String> groups = wanted.at("groups").items().stream().map(Value::text).toList();
              Caller.Role role = wanted.get("role", Caller.Role::parse).orElse(Caller.Role.USER);
              Caller holder =
                  body.check(() -> new Caller(wanted.require("user").text(), groups, role));
              TokenReport token =
                  tokens.issue(
                      holder,
                      wanted
                          .get("expires", SettingTypes.durationOfAtLeast(Duration.ofSeconds(1)))
                          .orElse(null));
              exchange.note(
                  "the token %s of the %s %s, in the groups %s"
                      .formatted(token.id(), role, holder.user(), groups));
              return exchange.json(token);
            });
  }

  public Future<?> revoke(Exchange exchange) {
    exchange.requireAdministrator("revoke tokens");
    return exchange
        .document()
        .compose(this::revocation)
        .compose(
            revocation ->
                manager
                    .commands()
                    .revoke(exchange.caller(), revocation)
                    .compose(
                        done -> {
                          exchange.note(revocation.subject());
                          return exchange.json(revocation);
                        }));
  }

  public Future<?> usage(Exchange exchange) {
    Caller caller = exchange.caller();
    long spanMillis = exchange.duration("since", DEFAULT_SPAN).toMillis();
    return listings.json(
        exchange,
        (engine, now) -> engine.onTenancy(tenants -> tenants.usage(caller, now - spanMillis, now)),
        rows -> rows);
  }

  public Future<?> storage(Exchange exchange) {
    return listings
        .inTurn(exchange, () -> manager.intake().report(exchange.caller()))
        .compose(exchange::json);
  }

  private Future<Revocation> revocation(Value body) {
    Section which = body.section("token", "user");
    long nowMillis = System.currentTimeMillis();
    if (which.find("token").isPresent() == which.find("user").isPresent()) {
      throw body.refusal("give a 'token' or a 'user', and not both");
    }
    if (which.find("user").isPresent()) {
      Caller holder =
          which.require("user").as(name -> new Caller(name, List.of(), Caller.Role.USER));
      return Future.succeededFuture(new Revocation(null, holder.user(), nowMillis, null));
    }
    String text = which.require("token").text().strip();
    return TOKEN_ID.matcher(text).matches()
        ? Future.succeededFuture(new Revocation(text, null, nowMillis, null))
        : tokens
            .verify(text)
            .map(token -> new Revocation(token.id(), null, nowMillis, token.expiresAtMillis()))
            .recover(
                cause ->
                    Future.failedFuture(
                        Refusal.invalid(
                            "that is neither a token of this cluster nor a token's id")));
  }
}
