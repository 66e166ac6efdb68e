package io.weft.yarn.shared;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.SecretManager;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.security.token.TokenIdentifier;

/**
 * Issues and checks one kind of Hadoop token. A token's password is a signature of its identifier,
 * so no token is stored, and every token outlives a takeover.
 */
public final class TokenSigner<T extends TokenIdentifier> extends SecretManager<T> {
  private static final String ALGORITHM = "HmacSHA256";

  private final SecretKeySpec key;
  private final Supplier<T> blank;
  private final Function<T, Optional<String>> whyEnded;

  public TokenSigner(byte[] secret, Supplier<T> blank) {
    this(new SecretKeySpec(secret, ALGORITHM), blank, identifier -> Optional.empty());
  }

  private TokenSigner(
      SecretKeySpec key, Supplier<T> blank, Function<T, Optional<String>> whyEnded) {
    this.key = key;
    this.blank = blank;
    this.whyEnded = whyEnded;
  }

  /** Returns a signer that refuses the handshake of a token for which there is a reason. */
  public TokenSigner<T> refusing(Function<T, Optional<String>> reasonAgainst) {
    return new TokenSigner<>(key, blank, reasonAgainst);
  }

  /**
   * The identifier of the token that the current RPC's caller has shown, or nothing if the caller
   * gave only a name.
   */
  public static <T> Optional<T> ofCaller(Class<T> kind) throws IOException {
    return UserGroupInformation.getCurrentUser().getTokenIdentifiers().stream()
        .filter(kind::isInstance)
        .map(kind::cast)
        .findFirst();
  }

  public Token<T> issue(T identifier, String service) {
    return new Token<>(
        identifier.getBytes(), createPassword(identifier), identifier.getKind(), new Text(service));
  }

  public org.apache.hadoop.yarn.api.records.Token issueRecord(T identifier, String service) {
    return org.apache.hadoop.yarn.api.records.Token.newInstance(
        identifier.getBytes(),
        identifier.getKind().toString(),
        createPassword(identifier),
        service);
  }

  /** Checks a token that comes inside a request, and not in the connection's handshake. */
  public T verify(org.apache.hadoop.yarn.api.records.Token token) throws IOException {
    T identifier = createIdentifier();
    identifier.readFields(
        new DataInputStream(new ByteArrayInputStream(Bytes.of(token.getIdentifier()))));
    if (!MessageDigest.isEqual(createPassword(identifier), Bytes.of(token.getPassword()))) {
      throw new InvalidToken("this cluster did not issue the " + identifier.getKind());
    }
    return identifier;
  }

  @Override
  public byte[] retrievePassword(T identifier) throws InvalidToken {
    Optional<String> reason = whyEnded.apply(identifier);
    if (reason.isPresent()) {
      throw new InvalidToken(reason.get());
    }
    return createPassword(identifier);
  }

  @Override
  public T createIdentifier() {
    return blank.get();
  }

  @Override
  protected byte[] createPassword(T identifier) {
    try {
      Mac mac = Mac.getInstance(ALGORITHM);
      mac.init(key);
      mac.update((identifier.getKind() + "\n").getBytes(UTF_8));
      return mac.doFinal(identifier.getBytes());
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("every JDK has " + ALGORITHM, e);
    }
  }
}
