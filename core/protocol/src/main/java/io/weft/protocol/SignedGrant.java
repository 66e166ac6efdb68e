package io.weft.protocol;

import io.weft.api.ContainerId;
import java.util.Optional;

/**
 * A {@link Grant} with the ResourceManager's signature. The grant stays encoded, so that the
 * signature covers exactly the bytes that are read, whichever release reads them.
 *
 * @param json the encoded grant
 * @param signature the signature of {@code json}
 * @param ticket lets the node download the grant's files while the container lives
 */
public record SignedGrant(Blob json, Blob signature, String ticket) {
  public static SignedGrant sign(Grant grant, ClusterKey key) {
    byte[] json = Codec.encode(grant);
    String ticket =
        grant.id() + "." + key.signText(ClusterKey.Purpose.GRANT, grant.id().toString());
    return new SignedGrant(
        new Blob(json), new Blob(key.sign(ClusterKey.Purpose.GRANT, json)), ticket);
  }

  /** Returns the container that a genuine ticket was issued for. */
  public static Optional<ContainerId> redeem(String ticket, ClusterKey key) {
    String[] parts = ticket.split("\\.", 2);
    boolean genuine =
        parts.length == 2 && key.verifiesText(ClusterKey.Purpose.GRANT, parts[0], parts[1]);
    return genuine ? ContainerId.parse(parts[0]) : Optional.empty();
  }

  /** Returns the grant if it is genuine and is meant for this container on this node. */
  public Optional<Grant> verify(ClusterKey key, ContainerId container, String node) {
    byte[] content = json.bytes();
    if (!key.verifies(ClusterKey.Purpose.GRANT, content, signature.bytes())) {
      return Optional.empty();
    }
    return Optional.of(Codec.decode(content, Grant.class))
        .filter(grant -> grant.id().equals(container) && grant.node().equals(node));
  }
}
