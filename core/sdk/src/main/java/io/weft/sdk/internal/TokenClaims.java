package io.weft.sdk.internal;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.weft.protocol.Codec;
import java.util.Base64;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The claims that a client reads in its own token. Only the cluster can tell whether the token is
 * genuine.
 *
 * @param user the token's user
 * @param authority the certificate of the cluster's authority in PEM, if the cluster has TLS
 * @param groups the groups of the token's user
 */
record TokenClaims(
    @JsonProperty("sub") @Nullable String user,
    @JsonProperty("ca") @Nullable String authority,
    @Nullable List<String> groups) {
  static TokenClaims of(String token) {
    String[] parts = token.split("\\.", -1);
    try {
      return Codec.decode(
          Base64.getUrlDecoder().decode(parts.length == 3 ? parts[1] : ""), TokenClaims.class);
    } catch (IllegalArgumentException forTheClusterToRefuse) {
      return new TokenClaims(null, null, null);
    }
  }
}
