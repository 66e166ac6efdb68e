package io.weft.yarn.shared;

import io.weft.protocol.Versions;
import java.io.IOException;

/**
 * What the gateway gives the node service with each launch.
 *
 * @param tokens the container's Hadoop credentials, in Base64
 * @param shuffleToken the job's token for the shuffle in Base64, or empty if it uses none
 * @param siteXml how Hadoop's clients reach the gateway
 */
public record Payload(String application, String tokens, String shuffleToken, String siteXml) {
  /** The name of the node service, which is also the label of the nodes that run it. */
  public static final String SERVICE = "yarn";

  public static final String SHUFFLE = "mapreduce_shuffle";

  private static final int VERSION = 1;

  public static Payload parse(String text) throws IOException {
    String[] lines = text.split("\n", 5);
    if (lines[0].matches("\\d{1,9}") && Integer.parseInt(lines[0]) != VERSION) {
      throw new IOException(Versions.mismatch("its payload", Integer.parseInt(lines[0]), VERSION));
    }
    if (lines.length < 5
        || !lines[0].equals(Integer.toString(VERSION))
        || !lines[1].matches("application_\\d+_\\d+")) {
      throw new IOException("its payload is not from a gateway");
    }
    return new Payload(lines[1], lines[2], lines[3], lines[4]);
  }

  public String text() {
    return String.join("\n", Integer.toString(VERSION), application, tokens, shuffleToken, siteXml);
  }
}
