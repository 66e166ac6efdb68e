package io.weft.web;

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
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Issues and checks users' tokens: JWTs under a key derived from the cluster's, so none is stored.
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
    jwt =
        JWTAuth.create(
            vertx,
            new JWTAuthOptions()
                .addPubSecKey(new PubSecKeyOptions().setAlgorithm(ALGORITHM).setBuffer(secret)));
  }

  public String issue(Caller caller) {
    JsonObject claims =
        new JsonObject()
            .put("ver", VERSION)
            .put("jti", UUID.randomUUID().toString())
            .put("sub", caller.user())
            .put("groups", new JsonArray(caller.groups()))
            .put("role", caller.role().toString());
    if (authority != null) {
      claims.put("ca", authority);
    }
    return jwt.generateToken(claims, new JWTOptions().setAlgorithm(ALGORITHM));
  }

  Future<Caller> verify(String token) {
    return Future.succeededFuture(token)
        .compose(text -> jwt.authenticate(new TokenCredentials(text)))
        .map(user -> caller(user.attributes().getJsonObject("accessToken")))
        .recover(
            cause ->
                Future.failedFuture(
                    new Refusal(
                        Refusal.Kind.UNAUTHENTICATED,
                        "this cluster did not issue the token; get one with 'weft token create'")));
  }

  private static Caller caller(JsonObject claims) {
    return new Caller(
        claims.getString("sub"),
        claims.getJsonArray("groups").stream().map(String.class::cast).toList(),
        Caller.Role.parse(claims.getString("role")));
  }
}
