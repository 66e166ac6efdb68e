package io.weft.cluster.bus;

import io.weft.api.Refusal;
import io.weft.cluster.host.Network;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.handshake.KeyHandshake;
import io.weft.protocol.session.Frame;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;

/**
 * Asks a ResourceManager on its member port for its {@link Frame.Directory}. After the handshake,
 * each end sends one frame, preceded by its length in two bytes.
 */
public record LookupClient(ClusterKey key) {
  /** The audience of the handshake that begins a lookup. */
  public static final String AUDIENCE = "lookup";

  /** This covers the ResourceManager's own attempt to connect. */
  private static final int READ_TIMEOUT_MILLIS = 3 * Network.CONNECT_TIMEOUT_MILLIS;

  /** This blocks. It throws a {@link Refusal} if asking again cannot help. */
  public Frame.Directory ask(InetSocketAddress memberPort, Frame.Lookup lookup) throws IOException {
    SignedFrames frames = new SignedFrames(key);
    try (Socket socket = Network.connect(memberPort)) {
      socket.setSoTimeout(READ_TIMEOUT_MILLIS);
      BusPort.handshake(key).connect(socket, AUDIENCE);
      byte[] request = frames.encode(lookup);
      socket
          .getOutputStream()
          .write(
              ByteBuffer.allocate(Short.BYTES + request.length)
                  .putShort((short) request.length)
                  .put(request)
                  .array());
      DataInputStream in = new DataInputStream(socket.getInputStream());
      byte[] reply = new byte[in.readUnsignedShort()];
      in.readFully(reply);
      return (Frame.Directory) frames.decode(reply);
    } catch (KeyHandshake.WrongKeyException e) {
      throw new Refusal(
          Refusal.Kind.UNAUTHENTICATED,
          "the cluster keys differ here and at %s; 'key' or 'keyFile' must be a copy of the ResourceManager's"
              .formatted(Network.address(memberPort)));
    } catch (IllegalArgumentException e) {
      throw Refusal.failed(Network.address(memberPort) + ": " + e.getMessage());
    }
  }
}
