package io.weft.sdk.internal;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.weft.protocol.Codec;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/**
 * What a client reads in its own token. Only the cluster can tell whether it is genuine.
 *
 * @param user whose it is
 * @param authority the certificate that vouches for the cluster, in PEM, if that has TLS
 */
record TokenClaims(
    @JsonProperty("sub") @Nullable String user, @JsonProperty("ca") @Nullable String authority) {
  static TokenClaims of(String token) {
    String[] parts = token.split("\\.", -1);
    try {
      return Codec.decode(
          Base64.getUrlDecoder().decode(parts.length == 3 ? parts[1] : ""), TokenClaims.class);
    } catch (IllegalArgumentException forTheClusterToRefuse) {
      return new TokenClaims(null, null);
    }
  }
}
