import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.net.URLDecoder;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.*;
import java.util.stream.Collectors;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import javax.security.auth.callback.Callback;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallback;
import org.apache.kafka.common.security.oauthbearer.internals.secured.BasicOAuthBearerToken;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Plug-ins that make a real broker behave as hosted ones do. */
public class Hosted {
  /** Topics whose names start with "strict" may have few settings, within limits. */
  public static class Policy implements CreateTopicPolicy {
    private static final Set<String> FIXED =
        Set.of("compression.type", "unclean.leader.election.enable", "min.insync.replicas");

    public void validate(RequestMetadata topic) {
      if (!topic.topic().startsWith("strict")) return;
      topic.configs().forEach((name, value) -> {
        if (FIXED.contains(name)) throw new PolicyViolationException("Not allowed.");
        if (name.equals("max.message.bytes") && Long.parseLong(value) > 8 << 20)
          throw new PolicyViolationException("Too large.");
        if (name.equals("max.compaction.lag.ms") && Long.parseLong(value) < 21_600_000)
          throw new PolicyViolationException(name + " must be at least 21600000.");
      });
    }

    public void configure(Map<String, ?> configs) {}

    public void close() {}
  }

  /** Takes what MSK takes: a request to connect, signed by AWS's Signature Version 4. */
  public static class Iam implements AuthenticateCallbackHandler {
    private static final String SECRET = "made-up-secret";

    public void handle(Callback[] callbacks) {
      for (Callback callback : callbacks) {
        if (!(callback instanceof OAuthBearerValidatorCallback asked)) continue;
        try {
          String user = signer(asked.tokenValue());
          long now = System.currentTimeMillis();
          asked.token(new BasicOAuthBearerToken("", Set.of(), now + 900_000, user, now));
        } catch (GeneralSecurityException | RuntimeException error) {
          asked.error("invalid_token", null, null);
        }
      }
    }

    private static String signer(String token) throws GeneralSecurityException {
      URI url = URI.create(new String(Base64.getUrlDecoder().decode(token), UTF_8));
      TreeMap<String, String> query = new TreeMap<>();
      for (String pair : url.getRawQuery().split("&"))
        query.put(pair.split("=")[0], pair.split("=")[1]);
      String signature = query.remove("X-Amz-Signature");
      query.remove("User-Agent");
      String canonical =
          query.entrySet().stream().map(Object::toString).collect(Collectors.joining("&"));
      String request =
          String.join("\n", "GET", "/", canonical, "host:" + url.getHost(), "", "host", sha(""));
      String date = query.get("X-Amz-Date");
      String scope = date.substring(0, 8) + "/eu-west-1/kafka-cluster/aws4_request";
      byte[] key = ("AWS4" + SECRET).getBytes(UTF_8);
      for (String part : scope.split("/")) key = mac(key, part);
      byte[] expected = mac(key, String.join("\n", "AWS4-HMAC-SHA256", date, scope, sha(request)));
      if (!HexFormat.of().formatHex(expected).equals(signature)
          || !query.get("Action").equals("kafka-cluster%3AConnect"))
        throw new GeneralSecurityException();
      return URLDecoder.decode(query.get("X-Amz-Credential"), UTF_8).split("/")[0];
    }

    private static byte[] mac(byte[] key, String text) throws GeneralSecurityException {
      Mac mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(key, "HmacSHA256"));
      return mac.doFinal(text.getBytes(UTF_8));
    }

    private static String sha(String text) throws GeneralSecurityException {
      byte[] digest = MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8));
      return HexFormat.of().formatHex(digest);
    }

    public void configure(Map<String, ?> all, String mechanism, List<AppConfigurationEntry> jaas) {}

    public void close() {}
  }
}
