// Names the first photo, and asks for it by that name. It needs only the proto.
//
//     node listen.js localhost:50051 "my meds" bottle.jpg mug.jpg
import { createHash, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const [address, name, ...paths] = process.argv.slice(2);
const proto = fileURLToPath(new URL("../../protos/lexpact/v1/lexpact.proto", import.meta.url));
const { LexpactService } = grpc.loadPackageDefinition(protoLoader.loadSync(proto, { enums: String })).lexpact.v1;
const client = new LexpactService(address, grpc.credentials.createInsecure());
const sessionId = "node-example";

function call(method, request) {
  const headers = new grpc.Metadata();
  headers.set("lexpact-route", createHash("sha256").update(sessionId).digest("hex").slice(0, 16));
  const message = { sessionId, requestId: randomUUID(), ...request };
  return promisify(client[method].bind(client))(message, headers, { deadline: Date.now() + 60_000 });
}

try {
  const objects = paths.map((path) => ({ id: path, image: readFileSync(path) }));
  await call("Teach", { name, views: [objects[0]] });

  const heard = await call("Listen", { objects, utterance: `could you get me ${name}, please?` });
  console.log(heard.outcome, heard.choice ?? heard.question?.text ?? "");
  await call("Feedback", { trialId: heard.trialId, objectId: paths[0] });

  const said = await call("Speak", { objects, targetId: paths[0] });
  console.log(said.utterance);
} catch (error) {
  console.error(...(error.metadata?.get("lexpact-error-reason") ?? []), error.details ?? error.message);
  process.exitCode = 1;
} finally {
  client.close();
}
