package io.weft.yarn.cluster;

import static java.util.Objects.requireNonNullElse;

import io.weft.protocol.Codec;
import io.weft.protocol.Versions;
import io.weft.rm.access.Token;
import io.weft.yarn.shared.TokenSigner;
import java.util.Base64;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.yarn.security.AMRMTokenIdentifier;
import org.apache.hadoop.yarn.security.ContainerTokenIdentifier;
import org.apache.hadoop.yarn.security.NMTokenIdentifier;
import org.apache.hadoop.yarn.security.client.RMDelegationTokenIdentifier;

/**
 * The signers of the gateway's four kinds of token. The three kinds that belong to an app carry the
 * number of the Weft app as their key id.
 */
public record TokenSigners(
    TokenSigner<RMDelegationTokenIdentifier> clients,
    TokenSigner<AMRMTokenIdentifier> masters,
    TokenSigner<NMTokenIdentifier> nodes,
    TokenSigner<ContainerTokenIdentifier> containers) {
  private static final int VERSION = 1;

  private record Claims(int version, Token token) {}

  public static TokenSigners under(byte[] secret) {
    return new TokenSigners(
        new TokenSigner<>(secret, RMDelegationTokenIdentifier::new),
        new TokenSigner<>(secret, AMRMTokenIdentifier::new),
        new TokenSigner<>(secret, NMTokenIdentifier::new),
        new TokenSigner<>(secret, ContainerTokenIdentifier::new));
  }

  /**
   * Returns a delegation token's identifier that stands for a Weft token, and is valid as long as
   * the Weft token is. The claims go in the real user's name, the only field that can hold them.
   */
  static RMDelegationTokenIdentifier identifierOf(Token token) {
    RMDelegationTokenIdentifier identifier =
        new RMDelegationTokenIdentifier(
            new Text(token.caller().user()),
            new Text(""),
            new Text(
                Base64.getUrlEncoder()
                    .withoutPadding()
                    .encodeToString(Codec.encode(new Claims(VERSION, token)))));
    identifier.setIssueDate(token.issuedAtMillis());
    identifier.setMaxDate(requireNonNullElse(token.expiresAtMillis(), Long.MAX_VALUE));
    return identifier;
  }

  public static Token tokenIn(RMDelegationTokenIdentifier identifier) {
    return Versions.decode(
            "the token",
            Base64.getUrlDecoder().decode(identifier.getRealUser().toString()),
            VERSION,
            Claims.class)
        .token();
  }
}
