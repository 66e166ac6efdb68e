package io.weft.yarn.shared;

import io.weft.protocol.Versions;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;

/**
 * A call of the container protocol, on its way from a node to the gateway.
 *
 * @param attempt the application attempt whose token the node has checked
 * @param app the number of the Weft app
 * @param request the request in Hadoop's own encoding
 */
@SuppressWarnings("ArrayRecordComponent") // It is only passed on, and never compared.
public record NodeCall(Operation verb, String attempt, int app, byte[] request) {
  private static final int VERSION = 1;

  /** The protocol's operations. The constants' names are on the wire. */
  public enum Operation {
    START,
    STOP,
    STATUS
  }

  public static NodeCall decode(byte[] bytes) throws IOException {
    DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes));
    byte version = in.readByte();
    if (version != VERSION) {
      throw new IOException(Versions.mismatch("the node's call", version, VERSION));
    }
    return new NodeCall(
        Operation.valueOf(in.readUTF()), in.readUTF(), in.readInt(), in.readAllBytes());
  }

  public byte[] encode() throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(bytes);
    out.writeByte(VERSION);
    out.writeUTF(verb.name());
    out.writeUTF(attempt);
    out.writeInt(app);
    out.write(request);
    return bytes.toByteArray();
  }
}
