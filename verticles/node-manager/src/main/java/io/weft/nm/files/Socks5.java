package io.weft.nm.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.List;
import org.apache.commons.lang3.StringUtils;

/** Asks a SOCKS 5 proxy for a connection, on a socket that is connected to the proxy. */
final class Socks5 {
  private static final byte VERSION = 5;
  private static final byte LOGIN_VERSION = 1;
  private static final byte NO_LOGIN = 0;
  private static final byte PASSWORD = 2;
  private static final byte CONNECT = 1;
  private static final byte IPV4 = 1;
  private static final byte NAME = 3;
  private static final byte IPV6 = 4;
  private static final int MAX_TEXT_BYTES = 255;

  private Socks5() {}

  /** The proxy gets the server's first address, or its name if the node knows no address. */
  static void connect(
      Socket socket, Proxies.Route route, String host, List<InetAddress> addresses, int port)
      throws IOException {
    logIn(socket, route);
    ByteArrayOutputStream request = new ByteArrayOutputStream();
    request.write(new byte[] {VERSION, CONNECT, 0});
    if (addresses.isEmpty()) {
      request.write(NAME);
      writeText(request, host);
    } else {
      byte[] address = addresses.get(0).getAddress();
      request.write(address.length == 4 ? IPV4 : IPV6);
      request.write(address);
    }
    request.write(new byte[] {(byte) (port >> Byte.SIZE), (byte) port});
    int code = ask(socket, request.toByteArray());
    if (code != 0) {
      throw new IOException("its node's proxy answered with the SOCKS error " + code);
    }
    // The rest of the reply is a reserved byte, and the proxy's own address and port.
    DataInputStream in = new DataInputStream(socket.getInputStream());
    int kind = (byte) in.readShort();
    in.skipNBytes((kind == IPV4 ? 4 : kind == IPV6 ? 16 : in.readUnsignedByte()) + Short.BYTES);
  }

  private static void logIn(Socket socket, Proxies.Route route) throws IOException {
    String login = route.login();
    int method =
        ask(
            socket,
            login == null
                ? new byte[] {VERSION, 1, NO_LOGIN}
                : new byte[] {VERSION, 2, NO_LOGIN, PASSWORD});
    if (method == NO_LOGIN) {
      return;
    }
    if (method != PASSWORD || login == null) {
      throw route.loginRefused();
    }
    ByteArrayOutputStream request = new ByteArrayOutputStream();
    request.write(LOGIN_VERSION);
    writeText(request, StringUtils.substringBefore(login, ':'));
    writeText(request, StringUtils.substringAfter(login, ':'));
    if (ask(socket, request.toByteArray()) != 0) {
      throw route.loginRefused();
    }
  }

  /** Returns the reply's second byte. The first is its version. */
  private static int ask(Socket socket, byte[] request) throws IOException {
    socket.getOutputStream().write(request);
    byte[] reply = socket.getInputStream().readNBytes(2);
    if (reply.length < 2) {
      throw new IOException("its node's proxy closed the connection");
    }
    return Byte.toUnsignedInt(reply[1]);
  }

  private static void writeText(ByteArrayOutputStream out, String text) throws IOException {
    byte[] bytes = text.getBytes(UTF_8);
    if (bytes.length > MAX_TEXT_BYTES) {
      throw new IOException("SOCKS takes no name or password over " + MAX_TEXT_BYTES + " bytes");
    }
    out.write(bytes.length);
    out.write(bytes);
  }
}
