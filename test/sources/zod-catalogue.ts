// One use of each type, check and format that Zod has, by what reading it must do.

const words = (text) => text.trim().split(/\s+/);
const lines = (text) => text.trim().split(/\s*\n\s*/);
const plain = (names) => words(names).map((name) => `z.${name}()`);
const checking = (start, checks) =>
  checks.map((check) => `z.${start}.check(z.${check})`);

/** The validator agrees with Zod, and nothing is said. */
export const EXACT = [
  ...plain(`any unknown never null boolean string number json
    int int32 uint32 float32 float64
    guid uuid uuidv4 uuidv6 uuidv7 email emoji nanoid cuid cuid2 ulid xid ksuid
    ipv4 ipv6 cidrv4 mac base64 base64url e164 hex hostname currencyCode
    iso.date iso.time iso.datetime iso.duration`),
  ...checking(
    "number()",
    words(`gt(1) gte(1) lt(1) lte(1) multipleOf(2)
      positive() negative() nonpositive() nonnegative()`),
  ),
  ...checking(
    "string()",
    words(String.raw`minLength(2) maxLength(0) maxLength(1) length(1) lowercase() uppercase()
      startsWith("a.") endsWith(".b") includes(".") includes("b",{position:1})
      regex(/^[a-c-]+$/i) regex(/^[^a]+$/i) regex(/^\p{Lu}$/iu) regex(/^\W$/iu)
      regex(/^b$/m) regex(/^a.+b$/s) regex(/b/y) regex(/^.$/u) regex(/\S/)
      regex(/^[^@]+@[^@]+$/) describe("Text.") meta({title:"Text"})`),
  ),
  ...words("md5 sha1 sha256 sha384 sha512").map((name) => `z.hash("${name}")`),
  ...lines(`
    z.hash("sha1", { enc: "base64" })
    z.iso.datetime({ offset: true, local: true })
    z.iso.time({ precision: -1 })
    z.email({ pattern: z.regexes.html5Email })
    z.mac({ delimiter: "-" })
    z.stringFormat("word", /^[a-z]+$/i)
    z.string().ipv6().base64url().or(z.string().email().max(8))
    z.literal(["a", 1, null, undefined])
    z.enum({ A: 1, 1: "A", B: "b" })
    z.nativeEnum({ A: "a" })
    z.keyof(z.object({ a: z.any() }))
    z.templateLiteral([z.string(), ".", z.enum(["b"])])
    z.array(z.number()).nonempty()
    z.tuple([z.number(), z.number().optional()])
    z.tuple([z.number().default(1)], z.string())
    z.object({ a: z.unknown() })
    z.strictObject({ a: z.exactOptional(z.number()) })
    z.looseObject({ a: z.nonoptional(z.optional(z.number())) })
    z.object({ a: z.undefined().optional() })
    z.object({ a: z.prefault(z.number(), "bad") })
    z.deepPartial(z.object({ a: z.number() }))
    z.record(z.enum(["a", "b"]), z.number())
    z.partialRecord(z.enum(["a"]), z.number())
    z.looseRecord(z.string().regex(/^a/), z.number())
    z.union([z.nullable(z.string()), z.nullish(z.boolean())])
    z.xor([z.number(), z.int()])
    z.discriminatedUnion("a", [z.object({ a: z.literal(1) })])
    z.intersection(z.strictObject({ a: z.any() }), z.strictObject({ b: z.any() }))
    z.readonly(z.lazy(() => z.clone(z.string())))
    z.number().optional()
    z.number().exactOptional()
    z.number().nonoptional()
    z.number().nullable()
    z.number().default(1)
    z.number().prefault(1)
    z.success(z.string())
    z.pipe(z.string(), z.email())
    z.compile(z.object({ a: z.number() }))`),
];

/** The validator may differ from Zod, and a warning says so. */
export const WARNED = [
  ...plain(`url httpUrl jwt cidrv6 creditCard iban stringbool custom
    coerce.string coerce.number coerce.boolean`),
  ...checking(
    "string()",
    words(String.raw`trim() toLowerCase() toUpperCase() normalize() slugify()
      overwrite(String) refine(Boolean) superRefine(()=>{}) property("length",z.int())
      properties({length:z.int()}) regex(/^(a)\1$/i) regex(/a/v)
      regex(/^.{2}$/) regex(/^.+.+$/) regex(/^[😀]+$/) regex(/^😀+$/)
      includes("b",{position:2})`),
  ),
  ...checking("any()", words(`minSize(1) maxSize(1) size(1) minLength(1)`)),
  ...lines(`
    z.any().check(z.mime([undefined]))
    z.number().multipleOf(0.1)
    z.stringFormat("short", (text) => text.length < 2)
    z.instanceof(Object)
    z.transform(String)
    z.preprocess(String, z.string())
    z.string().pipe(z.coerce.number())
    z.codec(z.string(), z.number(), { decode: Number, encode: String })
    z.invertCodec(z.stringbool())
    z.catch(z.string(), "a")
    z.record(z.number().min(1), z.any())
    z.union([z.strictObject({}), z.string()]).and(z.object({}))`),
];

/** JSON cannot carry it, which is an error. */
export const REFUSED = [
  ...plain(`bigint int64 uint64 date file function nan symbol undefined void
    coerce.date coerce.bigint`),
  ...lines(`
    z.map(z.any(), z.any())
    z.set(z.any())
    z.promise(z.any())
    z.literal(1n)
    z.literal(Infinity)
    z.object({ [Symbol()]: z.any() })`),
];

/** The functions of Zod that make no schema or check of their own. */
export const NO_SCHEMAS = words(`
  parse parseAsync safeParse safeParseAsync validate validateAsync
  encode encodeAsync safeEncode safeEncodeAsync
  decode decodeAsync safeDecode safeDecodeAsync
  flattenError formatError prettifyError treeifyError getErrorMap setErrorMap
  config registry memoizer getDiscriminatedOption toJSONSchema fromJSONSchema
  input output toZod withParser`);

export const VALUES = [
  ...[null, true, -1, 0, 0.5, 1, 2, 0.1 + 0.2, 2 ** 31, -(2 ** 31) - 1],
  ...[2 ** 32, 2 ** 53, 1e39, [], [1], [1, 2], [1, 2, 3], [1, "a"], ["a"]],
  ...[{}, { a: 1 }, { a: "a" }, { a: 1, b: 1 }, { a: 1, b: 1, c: 1 }],
  ...["", "a", "A", "b", "aa", "a\nb", "😀", "😀😀", "😀b", "ſ", "YQ  "],
  ...words(`a.b true YQ== YWI= YWJj YQ a-_b a@b.co https://a.example P1DT2H
    :: ::1 1:: 1:2:3:4:5:6:7:8 1:2:3:4:5:6:7:: ::2:3:4:5:6:7:8 1:2:3::5:6:7:8
    ::ffff:192.0.2.1 1:2:3:4:5:6:1.2.3.4 1:2:3:4:5::1.2.3.255 1::1.2.3.04
    ::1/128 ::ffff:192.0.2.1/0 1::/64 4111111111111111 GB82WEST12345698765432
    eyJhbGciOiJub25lIn0.e30.a`),
];
