package io.weft.protocol.exec;

import io.vertx.core.buffer.Buffer;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.protocol.Codec;
import org.apache.commons.lang3.StringUtils;

/**
 * One message of a session: a byte for its type, and a payload.
 *
 * <p>Each side sends only as many bytes of its streams as the other has given it {@link
 * Type#CREDIT} for. So a command or a user that does not read holds up no connection, and pings and
 * a close still get through.
 */
public record ExecFrame(Type type, Buffer payload) {

  public static final int MAX_PAYLOAD_BYTES = 32 << 10;

  /** The length of the longest frame. */
  public static final int MAX_BYTES = 1 + MAX_PAYLOAD_BYTES;

  private static final int ANY_LENGTH = -1;

  /** The codes are also in {@code session.pl}. Numbers are unsigned, with the high byte first. */
  public enum Type {
    /** The client's first frame: an {@link ExecRequest} in JSON. */
    START('S', ANY_LENGTH),
    STDIN('0', ANY_LENGTH),
    STDIN_END('D', 0),
    /** The terminal's rows and columns, in two bytes each. */
    RESIZE('R', 4),
    /** How many more bytes the receiver of this frame may send, in four bytes. */
    CREDIT('C', 4),
    STDOUT('1', ANY_LENGTH),
    STDERR('2', ANY_LENGTH),
    /** The command's exit code, after all of its output. The client then closes the connection. */
    EXIT('X', 1),
    /** Why the session ends without an exit code, in words. */
    ERROR('E', ANY_LENGTH);

    private final byte code;
    private final int length;

    Type(char code, int length) {
      this.code = (byte) code;
      this.length = length;
    }

    public byte code() {
      return code;
    }

    public static Type of(byte code) {
      for (Type type : values()) {
        if (type.code == code) {
          return type;
        }
      }
      throw new IllegalArgumentException("no frame has the type " + Byte.toUnsignedInt(code));
    }
  }

  public ExecFrame {
    if (payload.length() > MAX_PAYLOAD_BYTES
        || (type.length != ANY_LENGTH && payload.length() != type.length)) {
      throw new IllegalArgumentException(
          "a frame of the type " + type + " cannot hold " + payload.length() + " bytes");
    }
  }

  public static ExecFrame start(ExecRequest request) {
    byte[] json = Codec.encode(request);
    if (json.length > MAX_PAYLOAD_BYTES) {
      throw new Refusal(
          Refusal.Kind.TOO_LARGE,
          "the command is over the limit of %s; pass a long script on standard input"
              .formatted(Sizes.format(MAX_PAYLOAD_BYTES)));
    }
    return new ExecFrame(Type.START, Buffer.buffer(json));
  }

  public static ExecFrame resize(TerminalSize size) {
    return new ExecFrame(
        Type.RESIZE,
        Buffer.buffer().appendUnsignedShort(size.rows()).appendUnsignedShort(size.columns()));
  }

  public static ExecFrame credit(int bytes) {
    return new ExecFrame(Type.CREDIT, Buffer.buffer().appendInt(bytes));
  }

  public static ExecFrame error(String message) {
    return new ExecFrame(Type.ERROR, Buffer.buffer(StringUtils.abbreviate(message, 1000)));
  }

  /** Throws {@link IllegalArgumentException} if the message is no frame. */
  public static ExecFrame decode(Buffer message) {
    if (message.length() == 0) {
      throw new IllegalArgumentException("a frame needs a type");
    }
    return new ExecFrame(Type.of(message.getByte(0)), message.slice(1, message.length()));
  }

  public Buffer encode() {
    return Buffer.buffer(1 + payload.length()).appendByte(type.code).appendBuffer(payload);
  }

  /** Reads a session's first frame, or throws {@link IllegalArgumentException}. */
  public ExecRequest request() {
    if (type != Type.START) {
      throw new IllegalArgumentException("a session begins with a frame of the type START");
    }
    return Codec.decode(payload.getBytes(), ExecRequest.class);
  }
}
