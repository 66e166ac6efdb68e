package io.weft.rm.access;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import io.vertx.ext.auth.JWTOptions;
import io.vertx.ext.auth.PubSecKeyOptions;
import io.vertx.ext.auth.authentication.TokenCredentials;
import io.vertx.ext.auth.jwt.JWTAuth;
import io.vertx.ext.auth.jwt.JWTAuthOptions;
import io.weft.api.Refusal;
import io.weft.protocol.Caller;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.TokenFacts;
import io.weft.protocol.Versions;
import io.weft.protocol.report.TokenReport;
import java.time.Duration;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Issues and verifies users' tokens. They are JWTs, signed with a key that is derived from the
 * cluster's key, so no token is stored.
 */
public final class Tokens {
  private static final String ALGORITHM = "HS256";
  private static final int VERSION = 1;

  private final JWTAuth jwt;
  private final @Nullable String authority;

  /** With TLS, each token carries the cluster's {@code authority}, so a user needs nothing else. */
  public Tokens(Vertx vertx, ClusterKey key, @Nullable String authority) {
    this.authority = authority;
    Buffer secret = Buffer.buffer(key.keyFor(ClusterKey.Purpose.USER_TOKEN));
    // Token#end checks the expiry. The library would not say that a token has expired, and would
    // refuse a token from a clock that is ahead.
    jwt =
        JWTAuth.create(
            vertx,
            new JWTAuthOptions()
                .setJWTOptions(new JWTOptions().setIgnoreExpiration(true))
                .addPubSecKey(new PubSecKeyOptions().setAlgorithm(ALGORITHM).setBuffer(secret)));
  }

  /** Issues a token that never expires. */
  public String issue(Caller caller) {
    return issue(caller, null).token();
  }

  public TokenReport issue(Caller caller, @Nullable Duration life) {
    return sign(claims(caller, life));
  }

  /**
   * Issues a token that ends when {@code maker} does, at the latest. A member without a majority
   * may have missed the maker's revocation, and the new token must not be a way around that.
   */
  public TokenReport issueOnBehalfOf(TokenFacts maker, Caller caller, @Nullable Duration life) {
    JsonObject claims =
        claims(caller, life)
            .put(
                "by",
                JsonObject.of(
                    "jti", maker.id(), "sub", maker.holder().user(), "at", maker.issuedAtMillis()));
    Long makerEndsAtMillis = maker.expiresAtMillis();
    if (makerEndsAtMillis != null) {
      claims.put("exp", Math.min(makerEndsAtMillis / 1000, claims.getLong("exp", Long.MAX_VALUE)));
    }
    return sign(claims);
  }

  private JsonObject claims(Caller caller, @Nullable Duration life) {
    long nowMillis = System.currentTimeMillis();
    JsonObject claims =
        new JsonObject()
            .put("ver", VERSION)
            .put("jti", UUID.randomUUID().toString())
            .put("sub", caller.user())
            .put("groups", new JsonArray(caller.groups()))
            .put("role", caller.role().toString())
            .put("at", nowMillis);
    if (life != null) {
      claims.put("exp", (nowMillis + life.toMillis() + 999) / 1000);
    }
    if (authority != null) {
      claims.put("ca", authority);
    }
    return claims;
  }

  private TokenReport sign(JsonObject claims) {
    return read(claims).report(jwt.generateToken(claims, new JWTOptions().setAlgorithm(ALGORITHM)));
  }

  /** Checks only the signature. {@link Token#end} says whether the token is expired or revoked. */
  public Future<Token> verify(String token) {
    return Future.succeededFuture(token)
        .compose(text -> jwt.authenticate(new TokenCredentials(text)))
        .map(user -> user.attributes().getJsonObject("accessToken"))
        .recover(
            cause ->
                Future.failedFuture(
                    new Refusal(
                        Refusal.Kind.UNAUTHENTICATED,
                        "this cluster did not issue the token; get one with 'weft token create'")))
        .map(Tokens::read);
  }

  private static Token read(JsonObject claims) {
    if (claims.getInteger("ver") != VERSION) {
      throw new Refusal(
          Refusal.Kind.UNAUTHENTICATED,
          Versions.mismatch("the token", claims.getInteger("ver"), VERSION));
    }
    Caller caller =
        new Caller(
            claims.getString("sub"),
            claims.getJsonArray("groups").stream().map(String.class::cast).toList(),
            Caller.Role.parse(claims.getString("role")));
    Long expiresAtSecond = claims.getLong("exp");
    JsonObject by = claims.getJsonObject("by");
    return new Token(
        claims.getString("jti"),
        caller,
        claims.getLong("at"),
        expiresAtSecond == null ? null : expiresAtSecond * 1000,
        by == null
            ? null
            : new TokenFacts.Maker(by.getString("jti"), by.getString("sub"), by.getLong("at")));
  }
}
