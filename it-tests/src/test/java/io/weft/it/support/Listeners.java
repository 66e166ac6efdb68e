package io.weft.it.support;

import io.weft.cluster.host.Disk;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;

/** The ports on which a process really listens, according to the kernel. */
public final class Listeners {
  private static final String TCP_LISTEN = "0A";
  private static final String UDP_UNCONNECTED = "07";

  private Listeners() {}

  public static List<InetSocketAddress> tcp(long pid) throws IOException {
    return sockets(pid, "tcp", TCP_LISTEN);
  }

  public static List<InetSocketAddress> udp(long pid) throws IOException {
    return sockets(pid, "udp", UDP_UNCONNECTED);
  }

  private static List<InetSocketAddress> sockets(long pid, String protocol, String state)
      throws IOException {
    Path process = Path.of("/proc/" + pid);
    Set<String> owned = new HashSet<>();
    for (Path descriptor : Disk.list(process.resolve("fd"))) {
      try {
        owned.add(Files.readSymbolicLink(descriptor).toString());
      } catch (NoSuchFileException closedMeanwhile) {
        // A listening socket stays open.
      }
    }
    List<InetSocketAddress> found = new ArrayList<>();
    for (String table : List.of(protocol, protocol + "6")) {
      Path file = process.resolve("net").resolve(table);
      for (String line : Files.exists(file) ? Files.readAllLines(file) : List.<String>of()) {
        String[] fields = line.strip().split(" +");
        if (fields[3].equals(state) && owned.contains("socket:[" + fields[9] + "]")) {
          found.add(address(fields[1].split(":")));
        }
      }
    }
    return found;
  }

  /** The kernel prints an address as 32-bit words, each in the machine's own order. */
  private static InetSocketAddress address(String[] hostAndPort) throws IOException {
    ByteBuffer words = ByteBuffer.wrap(HexFormat.of().parseHex(hostAndPort[0]));
    ByteBuffer bytes = ByteBuffer.allocate(words.capacity()).order(ByteOrder.nativeOrder());
    while (words.hasRemaining()) {
      bytes.putInt(words.getInt());
    }
    return new InetSocketAddress(
        InetAddress.getByAddress(bytes.array()), Integer.parseInt(hostAndPort[1], 16));
  }
}
