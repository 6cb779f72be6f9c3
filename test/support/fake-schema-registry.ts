import { startApi } from './http-api.ts';

const missing = (error_code) => ({ status: 404, json: { error_code, message: 'Not found' } });

/**
 * A fake of Confluent's schema registry, written from the description of its API, as no real one runs here. Its one
 * compatibility rule is that a new field has a default. `fault` may answer a request in its place.
 */
export async function startRegistry({ login } = {}) {
  const schemas = [];
  const subjects = new Map();
  const registry = { fault: undefined, subjects };

  registry.add = (subject, schema, more = {}) => {
    const entry = { schema: typeof schema === 'string' ? schema : JSON.stringify(schema), ...more };
    const versions = subjects.get(subject) ?? [];
    const id = schemas.push(entry);
    subjects.set(subject, [...versions, { ...entry, subject, id, version: versions.length + 1 }]);
    return id;
  };

  function isCompatible(schema, versions) {
    const known = JSON.parse(versions.at(-1).schema).fields?.map(({ name }) => name) ?? [];
    return (JSON.parse(schema).fields ?? []).every(
      (field) => known.includes(field.name) || 'default' in field,
    );
  }

  function answer({ method, path, headers, text }) {
    if (login && headers.authorization !== `Basic ${btoa(login)}`)
      return { status: 401, json: { error_code: 401, message: `Unauthorized: ${headers.authorization}` } };
    const id = /^\/schemas\/ids\/(\d+)$/.exec(path)?.[1];
    if (id !== undefined) return schemas[id - 1] ? { json: schemas[id - 1] } : missing(40403);
    const [, isCheck, name, hasVersions, version] =
      /^(\/compatibility)?\/subjects\/([^/]+)(\/versions(?:\/(\w+))?)?$/.exec(path) ?? [];
    if (name === undefined) return missing(404);
    const subject = decodeURIComponent(name);
    const versions = subjects.get(subject);
    const schema = method === 'POST' ? JSON.parse(text).schema : undefined;
    if (schema && hasVersions && !isCheck)
      return versions && !isCompatible(schema, versions)
        ? { status: 409, json: { error_code: 409, message: 'Schema being registered is incompatible' } }
        : { json: { id: registry.add(subject, schema) } };
    if (versions === undefined) return missing(40401);
    if (isCheck) return { json: { is_compatible: isCompatible(schema, versions) } };
    const found = schema
      ? versions.find((each) => each.schema === schema)
      : versions.at(version === 'latest' ? -1 : version - 1);
    return found ? { json: found } : missing(schema ? 40403 : 40402);
  }

  return Object.assign(registry, await startApi((request) => registry.fault?.(request) ?? answer(request)));
}
