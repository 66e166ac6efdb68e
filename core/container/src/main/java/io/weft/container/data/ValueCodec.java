package io.weft.container.data;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.VertxException;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.shareddata.ClusterSerializable;
import io.weft.api.Sizes;
import io.weft.protocol.Blob;
import io.weft.protocol.bus.DataCall;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.lang.reflect.Constructor;

/**
 * Encodes a shared map's keys and values, as a tag followed by the content. Two keys are equal if
 * their bytes are.
 */
final class ValueCodec {
  private static final byte TEXT = 1;
  private static final byte CLUSTER_SERIALIZABLE = 2;
  private static final byte SERIALIZABLE = 3;
  private static final byte BUFFER = 4;

  private final ClassLoader classes;

  ValueCodec(ClassLoader classes) {
    this.classes = classes;
  }

  Blob encode(Object value) {
    Buffer out = Buffer.buffer();
    if (value instanceof String text) {
      out.appendByte(TEXT).appendString(text);
    } else if (value instanceof Buffer bytes) {
      out.appendByte(BUFFER).appendBuffer(bytes);
    } else if (value instanceof ClusterSerializable own) {
      byte[] name = own.getClass().getName().getBytes(UTF_8);
      own.writeToBuffer(
          out.appendByte(CLUSTER_SERIALIZABLE).appendInt(name.length).appendBytes(name));
    } else {
      out.appendByte(SERIALIZABLE).appendBytes(serialized(value));
    }
    if (out.length() > DataCall.MAX_ENTRY_BYTES) {
      throw new VertxException(
          "a name, key and value together hold at most " + Sizes.format(DataCall.MAX_ENTRY_BYTES),
          true);
    }
    return new Blob(out.getBytes());
  }

  @SuppressWarnings({
    "unchecked",
    "TypeParameterUnusedInFormals"
  }) // The map's user chooses the type.
  <T> T decode(Blob blob) {
    Buffer in = Buffer.buffer(blob.bytes());
    try {
      return (T)
          switch (in.getByte(0)) {
            case TEXT -> in.getString(1, in.length());
            case BUFFER -> in.getBuffer(1, in.length());
            case CLUSTER_SERIALIZABLE -> rebuilt(in);
            case SERIALIZABLE -> deserialized(in.getBytes(1, in.length()));
            default -> throw new IOException("its tag is " + in.getByte(0));
          };
    } catch (IOException | ReflectiveOperationException e) {
      throw new VertxException("a shared value cannot be read: " + e, e);
    }
  }

  private Object rebuilt(Buffer in) throws ReflectiveOperationException {
    int contentAt = 1 + Integer.BYTES + in.getInt(1);
    Constructor<? extends ClusterSerializable> constructor =
        classes
            .loadClass(in.getString(1 + Integer.BYTES, contentAt))
            .asSubclass(ClusterSerializable.class)
            .getDeclaredConstructor();
    constructor.setAccessible(true);
    ClusterSerializable value = constructor.newInstance();
    value.readFromBuffer(contentAt, in);
    return value;
  }

  private static byte[] serialized(Object value) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(value);
    } catch (IOException e) {
      throw new VertxException("a value cannot be shared: " + e, e);
    }
    return bytes.toByteArray();
  }

  /**
   * Deserializing is safe here: only the verticles of this bus, which have one owner, can have
   * written the bytes.
   */
  private Object deserialized(byte[] bytes) throws IOException, ClassNotFoundException {
    try (ObjectInputStream in =
        new ObjectInputStream(new ByteArrayInputStream(bytes)) {
          @Override
          protected Class<?> resolveClass(ObjectStreamClass type) throws ClassNotFoundException {
            return Class.forName(type.getName(), false, classes);
          }
        }) {
      return in.readObject();
    }
  }
}
