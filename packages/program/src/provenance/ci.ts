type Variables = NodeJS.ProcessEnv;

/** A job of a CI system. CI systems check a commit out without its branch. */
export interface CiRun {
  url?: string | undefined;
  branch?: string | undefined;
}

const joined = (...parts: (string | undefined)[]): string | undefined =>
  parts.every(Boolean) ? parts.join("") : undefined;

/** GitHub (and Gitea), GitLab, Azure, Bitbucket, Buildkite, CircleCI, Travis, Drone, Woodpecker and Jenkins. */
const SYSTEMS: ((env: Variables) => CiRun)[] = [
  (env) => ({
    url: joined(env.GITHUB_SERVER_URL, "/", env.GITHUB_REPOSITORY, "/actions/runs/", env.GITHUB_RUN_ID),
    branch: env.GITHUB_HEAD_REF || env.GITHUB_REF_NAME,
  }),
  (env) => ({ url: env.CI_JOB_URL || env.CI_PIPELINE_URL, branch: env.CI_COMMIT_REF_NAME || env.CI_COMMIT_BRANCH }),
  (env) => ({
    url: joined(env.SYSTEM_COLLECTIONURI, env.SYSTEM_TEAMPROJECT, "/_build/results?buildId=", env.BUILD_BUILDID),
    branch: (env.SYSTEM_PULLREQUEST_SOURCEBRANCH || env.BUILD_SOURCEBRANCH)?.replace("refs/heads/", ""),
  }),
  (env) => ({
    url: joined(env.BITBUCKET_GIT_HTTP_ORIGIN, "/pipelines/results/", env.BITBUCKET_BUILD_NUMBER),
    branch: env.BITBUCKET_BRANCH,
  }),
  (env) => ({ url: env.BUILDKITE_BUILD_URL, branch: env.BUILDKITE_BRANCH }),
  (env) => ({ url: env.CIRCLE_BUILD_URL, branch: env.CIRCLE_BRANCH }),
  (env) => ({ url: env.TRAVIS_BUILD_WEB_URL, branch: env.TRAVIS_PULL_REQUEST_BRANCH || env.TRAVIS_BRANCH }),
  (env) => ({ url: env.DRONE_BUILD_LINK, branch: env.DRONE_SOURCE_BRANCH }),
  (env) => ({ url: env.BUILD_URL, branch: env.CHANGE_BRANCH || env.BRANCH_NAME || env.GIT_BRANCH }),
];

export function findCiRun(env: Variables = process.env): CiRun {
  const { url, branch } = SYSTEMS.map((read) => read(env)).find((run) => run.url) ?? {};
  if (!url || !URL.canParse(url)) return {};
  return { url: Object.assign(new URL(url), { username: "", password: "" }).href, branch: branch || undefined };
}
