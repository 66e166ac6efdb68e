package io.weft.protocol.handshake;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Arrays;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * The three messages by which both ends of a connection prove a secret without sending it.
 *
 * <ol>
 *   <li>The server's challenge is {@code WEFT}, a version byte and a nonce.
 *   <li>The client's response is a nonce and the client's proof.
 *   <li>The server's verdict is its own proof, or zeros if the client's was wrong.
 * </ol>
 *
 * <p>A proof is an HMAC of both nonces and of the <i>audience</i>, which names what the client
 * meant to reach. Whoever takes over a dead peer's port thus cannot pass a handshake on to a live
 * peer. The handshake does not encrypt what follows it.
 */
public final class KeyHandshake {
  private static final byte[] GREETING = {'W', 'E', 'F', 'T', 1};
  private static final String ALGORITHM = "HmacSHA256";
  private static final int NONCE_BYTES = 16;
  private static final SecureRandom RANDOM = new SecureRandom();

  static final int CHALLENGE_BYTES = GREETING.length + NONCE_BYTES;
  static final int PROOF_BYTES = 32;
  static final int RESPONSE_BYTES = NONCE_BYTES + PROOF_BYTES;

  /** How long each end waits for the whole handshake. A JVM that is starting answers slowly. */
  static final long TIMEOUT_MILLIS = 5000;

  /** The peer speaks the handshake, but has another secret or is not the one that was meant. */
  public static final class WrongKeyException extends IOException {
    private static final long serialVersionUID = 1;

    WrongKeyException() {
      super("the peer has another key");
    }
  }

  private final SecretKeySpec secret;

  public KeyHandshake(byte[] secret) {
    this.secret = new SecretKeySpec(secret, ALGORITHM);
  }

  /** Takes the client's part on a blocking socket, within that socket's timeout. */
  public void connect(Socket socket, String audience) throws IOException {
    DataInputStream in = new DataInputStream(socket.getInputStream());
    byte[] challenge = new byte[CHALLENGE_BYTES];
    in.readFully(challenge);
    byte[] response = respond(challenge, audience);
    socket.getOutputStream().write(response);
    byte[] verdict = new byte[PROOF_BYTES];
    in.readFully(verdict);
    checkVerdict(challenge, response, audience, verdict);
  }

  static byte[] challenge() {
    return ByteBuffer.allocate(CHALLENGE_BYTES).put(GREETING).put(nonce()).array();
  }

  byte[] respond(byte[] challenge, String audience) throws ProtocolException {
    if (!Arrays.equals(GREETING, Arrays.copyOf(challenge, GREETING.length))) {
      throw new ProtocolException("what answers there is no daemon of this version of Weft");
    }
    byte[] response = Arrays.copyOf(nonce(), RESPONSE_BYTES);
    return ByteBuffer.wrap(response)
        .put(NONCE_BYTES, proof('c', challenge, response, audience))
        .array();
  }

  boolean accepts(byte[] challenge, byte[] response, String audience) {
    return MessageDigest.isEqual(
        proof('c', challenge, response, audience),
        Arrays.copyOfRange(response, NONCE_BYTES, RESPONSE_BYTES));
  }

  byte[] verdict(byte[] challenge, byte[] response, String audience) {
    return proof('s', challenge, response, audience);
  }

  void checkVerdict(byte[] challenge, byte[] response, String audience, byte[] verdict)
      throws WrongKeyException {
    if (!MessageDigest.isEqual(verdict(challenge, response, audience), verdict)) {
      throw new WrongKeyException();
    }
  }

  private byte[] proof(char side, byte[] challenge, byte[] response, String audience) {
    try {
      Mac mac = Mac.getInstance(ALGORITHM);
      mac.init(secret);
      mac.update((byte) side);
      mac.update(challenge);
      mac.update(response, 0, NONCE_BYTES);
      return mac.doFinal(audience.getBytes(UTF_8));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("every JDK has " + ALGORITHM, e);
    }
  }

  private static byte[] nonce() {
    byte[] nonce = new byte[NONCE_BYTES];
    RANDOM.nextBytes(nonce);
    return nonce;
  }
}
